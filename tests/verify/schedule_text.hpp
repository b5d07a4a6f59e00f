#pragma once

#include <fmt/core.h>

#include <string>

namespace tutti::test {

/// Writes a schedule with one element on each line.
class ScheduleText {
 public:
  ScheduleText(std::string_view collective, int gpus, int chunks, std::string_view forms)
      : text_(fmt::format(R"(<algo name="ours" coll="{}" ngpus="{}" nchunksperloop="{}" {}>)",
                          collective, gpus, chunks, forms)) {}

  void gpu(int id, int scratch = 0) {
    close_to(1);
    text_ += fmt::format("\n<gpu id=\"{}\" s_chunks=\"{}\">", id, scratch);
    depth_ = 2;
    blocks_ = 0;
  }
  void block(int send, int recv, int channel = 0) {
    close_to(2);
    text_ += fmt::format("\n<tb id=\"{}\" send=\"{}\" recv=\"{}\" chan=\"{}\">", blocks_++, send,
                         recv, channel);
    depth_ = 3;
    steps_ = 0;
  }
  void step(std::string_view type, char src, int src_offset, char dst, int dst_offset,
            int depid = -1, int deps = -1, int count = 1, bool signals = true) {
    text_ += fmt::format(
        "\n<step s=\"{}\" type=\"{}\" srcbuf=\"{}\" srcoff=\"{}\" dstbuf=\"{}\" dstoff=\"{}\" "
        "cnt=\"{}\" depid=\"{}\" deps=\"{}\" hasdep=\"{:d}\"/>",
        steps_++, type, src, src_offset, dst, dst_offset, count, depid, deps, signals);
  }
  std::string finish() {
    close_to(1);
    return text_ + "\n</algo>\n";
  }

 private:
  void close_to(int depth) {
    for (; depth_ > depth; --depth_) text_ += depth_ == 3 ? "\n</tb>" : "\n</gpu>";
  }

  std::string text_;
  int depth_ = 1;
  int blocks_ = 0;
  int steps_ = 0;
};

}  // namespace tutti::test
