// What MSCCL's own loader refuses in a file that tutti can run. The sources are msccl.h, topo.cc
// and xml.cc of microsoft/msccl, and msccl_parser.cc of Azure/msccl-executor-nccl.
#pragma once

#include <map>
#include <set>

#include "algorithms/collectives/msccl/schedule.hpp"
#include "scenarios/spec/xml.hpp"

namespace tutti::scenarios {

class MscclLimits {
 public:
  explicit MscclLimits(std::string file) : file_(std::move(file)) {}

  /// Call it for each element in turn, after the schedule's reader has accepted that element.
  void check(const XmlElement& element);
  /// Sets the schedule's `refusal` and `remarks`.
  void finish(msccl::Schedule& schedule);

 private:
  struct GpuState {
    std::size_t line = 0;
    std::size_t elements = 0;
    std::map<std::string, long, std::less<>> chunks{};  // by buffer, where the file states them
    std::set<long> block_ids{};
    std::map<std::pair<std::string_view, long>, int> peers{};  // by direction and channel
  };

  void check_algo(const XmlElement& algo);
  void start_gpu(const XmlElement& element);
  void finish_gpu();
  void check_block(const XmlElement& block);
  void check_step(const XmlElement& step);
  void check_operand(const XmlElement& step, const std::string& side, bool is_bounded);
  void require(const XmlElement& element, std::initializer_list<std::string_view> keys);
  void refuse(const std::string& reason);

  std::string file_;
  std::size_t line_ = 0;
  long gpus_ = 0;
  std::optional<long> channels_;
  GpuState gpu_;
  bool follows_waiting_nop_ = false;
  std::string refusal_;
  std::vector<std::string> missing_;
  std::vector<std::string> remarks_;
};

}  // namespace tutti::scenarios
