#pragma once

#include <deque>

#include "feeds/wire/lines/stream.hpp"

namespace tapeline::feeds {

/// After the last packet: reports as a loss each stream that stopped, with no close, while the
/// others of its capture went on. No later number can show what such a stream lacks.
void report_dead_streams(const std::deque<Stream>& streams);

/// Notes the streams that began in mid-session, in one sentence for each input.
void report_late_joins(const std::deque<Stream>& streams);

}  // namespace tapeline::feeds
