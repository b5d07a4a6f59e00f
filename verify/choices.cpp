#include "verify/choices.hpp"

#include <algorithm>

namespace tutti::verify {

std::string settings_of(const Choice& choice) {
  const std::size_t colon = choice.text().find(':');
  return colon == std::string::npos ? "" : choice.text().substr(colon + 1);
}

std::vector<const Choice*> choices_in(const Choice& choice) {
  std::vector<const Choice*> all{&choice};
  for (const Parameter& parameter : choice.algorithm().parameters) {
    if (parameter.kind != Parameter::Kind::algorithms) continue;
    const std::size_t entries = std::ranges::count(choice.word(parameter.name), '/') + 1;
    for (std::size_t i = 0; i < entries; ++i) {
      if (const Choice* nested = choice.nested(parameter.name, i))
        std::ranges::copy(choices_in(*nested), std::back_inserter(all));
    }
  }
  return all;
}

std::size_t smallest_size_in(const Choice& choice) {
  std::size_t smallest = 0;
  for (const Choice* each : choices_in(choice)) {
    for (const Parameter& parameter : each->algorithm().parameters) {
      const std::size_t size =
          parameter.kind == Parameter::Kind::bytes ? each->number(parameter.name) : 0;
      if (size != 0 && (smallest == 0 || size < smallest)) smallest = size;
    }
  }
  return smallest;
}

Traits traits_of(const Choice& choice) {
  Traits traits = choice.algorithm().traits;
  for (const Choice* each : choices_in(choice)) {
    const Algorithm& phase = each->algorithm();
    if (!reduces(phase.collective)) continue;
    traits.same_bits_on_every_rank &= phase.traits.same_bits_on_every_rank;
    traits.same_bits_in_every_run &= phase.traits.same_bits_in_every_run;
  }
  return traits;
}

}  // namespace tutti::verify
