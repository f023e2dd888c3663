#include <map>
#include <tuple>

#include <tapeline/engine/arrival_times.hpp>
#include <tapeline/engine/job.hpp>

#include "feeds/wire/streams/capture_merge.hpp"

namespace tapeline::engine {

Report read_arrival_times(JobSettings job, Progress& progress,
                          const std::function<void(std::int64_t, std::uint32_t)>& take) {
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::string_view>, std::uint32_t> feeds;
  job.stack = true;
  job.handlers.emplace_back().trades = [&](std::span<const Item<Trade>> batch,
                                           const NameTable& names) {
    for (const Item<Trade>& item : batch) {
      const Instrument& named = names.instrument(item.value.instrument);
      take(feeds::arrival_of(item.value),
           feeds.try_emplace({named.input, named.stream, named.venue}, feeds.size()).first->second);
    }
  };
  return Job(std::move(job)).run(progress);
}

}  // namespace tapeline::engine
