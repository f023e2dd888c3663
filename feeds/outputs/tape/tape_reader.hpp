#pragma once

#include "feeds/io/input/file_format.hpp"

namespace tapeline::feeds {

extern const FileFormat tape_file;

}  // namespace tapeline::feeds
