#include <algorithm>

#include <fmt/core.h>

#include "engine/graph/record_context.hpp"
#include "engine/plan/path_options.hpp"
#include "engine/wiring/wiring.hpp"

namespace tapeline::engine {
namespace {

using enum OperatorKind;

class Rules {
 public:
  explicit Rules(const Wiring& wiring) : wiring_(wiring) {}

  void check(std::size_t index) {
    const Stage& stage = wiring_[index];
    if (stage.is_lane) {
      check_style(stage);
    } else {
      check_region(stage);
    }
    for (std::size_t channel = 0; channel < wiring_.channels_of(stage); ++channel) {
      if (stage.runs_in(channel)) {
        check_channel(index, channel);
      }
    }
    disorder_.push_back(disorder_after(stage));
    check_quotes(stage);
    if (stage.is(merge)) {
      check_merge(stage);
    } else if (stage.is(bars)) {
      require_order(stage, "Put a merge without group_by before it.");
      check_keys_stay_whole(stage, stage);
      check_time_is_its_own(stage);
    } else if (stage.is(heartbeat) && stage.content == Content::rejects) {
      throw stage.spec->written.error("inputs", "rejected records have no time to mark.");
    }
  }

 private:
  [[nodiscard]] const RegionSpec& region_of(const Stage& stage) const {
    return wiring_.job().regions[stage.region.value()];
  }

  void check_style(const Stage& lane) const {
    const RegionSpec& region = region_of(lane);
    const Written& written = lane.links.front().input->written;
    if (region.names.empty() && lane.style() == DispatchStyle::name) {
      throw written.error("dispatch", fmt::format("name is for extension points, and '{}' has a "
                                                  "width. Use hash, or give it names = [...].",
                                                  region.name));
    }
    if (!region.names.empty() && lane.style() != DispatchStyle::name &&
        lane.style() != DispatchStyle::broadcast) {
      throw written.error("dispatch", fmt::format("'{}' is an extension point, so its inputs go by "
                                                  "name or by broadcast. Use one of those.",
                                                  region.name));
    }
  }

  static void check_region(const Stage& stage) {
    if (!stage.region) {
      return;
    }
    const Written& written = stage.spec->written;
    if (stage.is(source)) {
      throw written.error("region",
                          "each channel would read all of the input. Keep the source outside, and "
                          "dispatch its records into the region.");
    }
    if (stage.is(merge)) {
      throw written.error("region",
                          "a merge judges lateness over the whole tape, which no channel sees. "
                          "Merge before the region, and dispatch the merge's output.");
    }
    if (stage.is(heartbeat)) {
      throw written.error("region",
                          "put the heartbeat before the region. Its marks reach every channel.");
    }
  }

  void check_channel(std::size_t index, std::size_t channel) const {
    const Stage& stage = wiring_[index];
    const Written& written = stage.spec->written;
    const bool is_named = stage.region && !region_of(stage).names.empty();
    const std::string there =
        is_named ? fmt::format(" in the channel '{}'", region_of(stage).names[channel]) : "";
    if (!stage.is(sink) && wiring_.readers_of(index, /*errors=*/false, channel).empty()) {
      const InputLink* const input = stage.is_lane ? stage.links.front().input : nullptr;
      throw input != nullptr
          ? input->written.error({}, fmt::format("no operator{} reads '{}' in this way, so records "
                                                 "sent there would be lost. Add one.",
                                                 there, input->from))
          : written.error({}, fmt::format("nothing reads its output{}. Add it to the inputs of a "
                                          R"(sink, which may be to = "null:".)",
                                          there));
    }
    const std::size_t inputs = wiring_.inputs_of(stage, channel).size();
    if (inputs == 0 && !stage.is(source)) {
      throw written.error("inputs", fmt::format("none of them runs{}. Add one that does.", there));
    }
    if (inputs > 1 && (stage.is(bars) || stage.is(heartbeat))) {
      throw written.error("inputs", "it takes one stream in time order. Put a merge before it.");
    }
  }

  void check_quotes(const Stage& stage) const {
    const Kinds kinds = wiring_.kinds_of(stage);
    const Written& written = stage.spec->written;
    const auto options_of = [](const JobSettings& source) {
      return std::tuple(source.all_kinds(), source.top, source.lots);
    };
    const OperatorSpec& first = *wiring_[stage.source_set].spec;
    if (stage.is(source) && options_of(stage.spec->settings) != options_of(first.settings)) {
      throw written.error(
          {},
          fmt::format(
              "its records meet those of '{}'. Give the two the same as, top, lots and with_quote.",
              first.name));
    }
    if (stage.is(bars) && !wiring_.kinds_of(wiring_[stage.links.front().from]).trades) {
      throw written.error("inputs", "bars are made of trades. Add those to its source's as.");
    }
    if (stage.is(source) && kinds.needs_nbbo() && !wiring_.only_merge_of(stage.source_set)) {
      throw written.error({},
                          "the NBBO is worked out once, after the merge. Let one merge be the only "
                          "reader of all these sources, and merge no further.");
    }
    if (kinds.prevailing && !stage.is(merge) && disorder_.back() == &stage) {
      throw written.error("inputs",
                          "with_quote needs each trade to stay beside its quote, so streams that "
                          "have parted cannot meet again. Give it one input.");
    }
  }

  [[nodiscard]] bool streams(const Stage& stage) const {
    if (stage.content == Content::bars) {
      return stage.spec->settings.asks_for_streaming();
    }
    const auto has_window = [](const std::string& argument) {
      return std::ranges::count(split_options(argument).options, "reorder",
                                &std::pair<std::string, std::string>::first) > 0;
    };
    return std::ranges::any_of(wiring_.stages(), [&](const Stage& other) {
      return other.source_set == stage.source_set &&
             (other.spec->settings.asks_for_streaming() ||
              std::ranges::any_of(other.spec->settings.inputs, has_window));
    });
  }

  /// The stage that gave up the order of the stream, or null if it has one.
  [[nodiscard]] const Stage* disorder_after(const Stage& stage) const {
    if (stage.is(merge)) {
      return streams(stage) && !stage.spec->settings.group_by.empty() ? &stage : nullptr;
    }
    for (std::size_t channel = 0; channel < wiring_.channels_of(stage); ++channel) {
      if (stage.runs_in(channel) && wiring_.inputs_of(stage, channel).size() > 1) {
        return &stage;
      }
    }
    // The lanes of a split are numbered together, as they arrive.
    const auto is_a_lane_before = [&](const Stage& other) {
      return other.is_lane && other.split == wiring_[stage.links.front().from].split;
    };
    if (!Wiring::is_in_channel(stage) && stage.links.size() > 1 &&
        std::ranges::count_if(wiring_.stages(), is_a_lane_before) > 1) {
      return &stage;
    }
    return disorder_before(stage);
  }
  [[nodiscard]] const Stage* disorder_before(const Stage& stage) const {
    const auto found = std::ranges::find_if(
        stage.links, [this](const Link& link) { return disorder_[link.from] != nullptr; });
    return found == stage.links.end() ? nullptr : disorder_[found->from];
  }
  void require_order(const Stage& stage, std::string_view remedy) const {
    if (const Stage* const cause = disorder_before(stage)) {
      throw stage.spec->written.error(
          "inputs", fmt::format("it needs its input in order, and '{}' {}. {}", cause->spec->name,
                                cause->is(merge) ? "orders only within each group"
                                                 : "passes its inputs on as they arrive",
                                remedy));
    }
  }

  void check_merge(const Stage& stage) const {
    const Written& written = stage.spec->written;
    const JobSettings& own = stage.spec->settings;
    if (stage.content == Content::rejects) {
      throw written.error("inputs", "rejected records have no order to keep. Use a union.");
    }
    if (!streams(stage)) {
      require_order(stage, "Make that a merge too, or give this one a reorder window.");
    }
    if (stage.content == Content::bars) {
      if (feeds::folded(own.key.value_or("time")) != "time" || own.key_type || own.max_ahead) {
        throw written.error("key", "bars are merged by their time, and have no receive time.");
      }
      return;
    }
    // A source is sorted, and its rows are grouped, once for all who read it.
    const OperatorSpec& first = *wiring_[wiring_.members_of(stage.source_set, merge).front()].spec;
    const auto key_of = [&stage](const JobSettings& job) {
      return std::pair(
          feeds::folded(job.key.value_or(stage.content == Content::rows ? "" : "ts_event")),
          job.key_type);
    };
    const bool same_key = key_of(own) == key_of(first.settings);
    if (!same_key || (stage.content == Content::rows && own.group_by != first.settings.group_by)) {
      throw written.error(same_key ? "group_by" : "key",
                          fmt::format("it differs from that of '{}', whose records come from the "
                                      "same sources or meet these. Make them the same, or give "
                                      "each merge sources of its own.",
                                      first.name));
    }
  }

  [[nodiscard]] bool follows_a_merge(const Stage& stage) const {
    return std::ranges::any_of(stage.links, [this](const Link& link) {
      return wiring_[link.from].is(merge) || follows_a_merge(wiring_[link.from]);
    });
  }

  // Bars go by the time that their trades are in the order of.
  void check_time_is_its_own(const Stage& stage) const {
    for (const std::size_t other :
         wiring_.members_of(wiring_[stage.links.front().from].source_set, merge)) {
      const OperatorSpec& spec = *wiring_[other].spec;
      if (feeds::folded(spec.settings.key.value_or("")) == "ts_recv" && !follows_a_merge(stage)) {
        throw stage.spec->written.error(
            "inputs", fmt::format("its source is put in the order of ts_recv for '{0}'. Read '{0}' "
                                  "for bars by that time, or give the bars a source of their own.",
                                  spec.name));
      }
    }
  }

  // An operator in one channel alone has no twin to share a key with.
  void check_keys_stay_whole(const Stage& keyed, const Stage& stage) const {
    if (!keyed.region || keyed.channel) {
      return;
    }
    if (!stage.is_lane) {
      for (const Link& link : stage.links) {
        check_keys_stay_whole(keyed, wiring_[link.from]);
      }
      return;
    }
    const InputLink& input = *stage.links.front().input;
    if (stage.style() == DispatchStyle::round_robin ||
        (stage.style() != DispatchStyle::broadcast && !reads_only_symbol(stage))) {
      throw input.written.error(
          "dispatch",
          fmt::format(R"(this would split a symbol's trades among the channels of '{}'. Use )"
                      R"(dispatch = "{}", expression = "symbol".)",
                      keyed.spec->name, region_of(stage).names.empty() ? "hash" : "name"));
    }
  }

  [[nodiscard]] bool reads_only_symbol(const Stage& lane) const {
    const InputLink& input = *lane.links.front().input;
    NameTable names;
    const auto expression =
        compile<Trade>(context_for_checking(names, wiring_.kinds_of(lane)),
                       input.written.at("expression"), input.expression, feeds::Want::hash);
    return std::ranges::all_of(expression.fields(),
                               [](const std::string& field) { return field == "symbol"; });
  }

  const Wiring& wiring_;
  std::vector<const Stage*> disorder_;  // By stage, so far.
};

}  // namespace

void check_wiring(const Wiring& wiring) {
  Rules rules(wiring);
  for (std::size_t stage = 0; stage < wiring.stages().size(); ++stage) {
    rules.check(stage);
  }
  const JobGraph& job = wiring.job();
  for (std::size_t region = 0; region < job.regions.size(); ++region) {
    if (std::ranges::count(wiring.stages(), std::optional(region), &Stage::region) == 0) {
      throw job.regions[region].written.error(
          {}, fmt::format(R"(no operator is in it. Give one region = "{}", or remove it.)",
                          job.regions[region].name));
    }
  }
}

}  // namespace tapeline::engine
