#include "algorithms/runtime/occupancy.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tutti::detail {

bool Occupancy::try_enter_slowly() {
  if (any_is_inside_.exchange(true)) return false;
  if (was_entered_ && sole_user_.exchange({}) != std::thread::id{})
    syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
  if (sole_user_is_inside_) {
    any_is_inside_ = false;
    return false;
  }
  if (!was_entered_) sole_user_ = std::this_thread::get_id();
  was_entered_ = true;
  way_out_ = &any_is_inside_;
  return true;
}

}  // namespace tutti::detail
