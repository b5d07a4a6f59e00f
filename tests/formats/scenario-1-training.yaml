# The keys that 0.2 added to training, and a search.
version: 1
cluster: cluster-1-switches.yaml
studies:
  - training: {layers: 6, hidden: 1024, ffn: 512, heads: 8, head_dim: 64, kv_rank: 128, q_rank: 256,
               rope_dim: 32, window: 512, vocabulary: 1000, tied: true, sequence: 1024, experts: 4,
               top_k: 2, shared_ffn: 512, dense_layers: 1, dense_ffn: 4096, tp: 2, cp: 2, pp: 2, ep: 2,
               expert_tp: 1, virtual_stages: 2, batch: 4, sharding: gradients, recompute: selective,
               precision: fp8, attention: cudnn, sequence_parallel: true, tp_overlap: true,
               dp_overlap: false}
  - training: {layers: 2, hidden: 1024, heads: 2, sequence: 1024, batch: 8, tp: auto}
