// A model's `config.json`, as the Transformers library of Hugging Face writes it.
#pragma once

#include "algorithms/base/yaml/node.hpp"

namespace tutti::scenarios {

/// The keys of `training` that the file stands for, each with its place there.
/// Throws InputError, which names the key, for a structure that a training step cannot describe.
yaml::Node read_model_config(const std::filesystem::path& file);

}  // namespace tutti::scenarios
