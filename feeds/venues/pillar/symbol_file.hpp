#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "feeds/venues/pillar/directory.hpp"

namespace tapeline::feeds::pillar {

/// The mappings in NYSE's daily symbol file, by index. It may be delimited text or XML, as NYSE
/// publishes it or as another program has saved it. Throws FeedError unless all of it is usable.
[[nodiscard]] std::map<std::uint32_t, Mapping> read_symbol_file(const std::string& path);

}  // namespace tapeline::feeds::pillar
