#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>

#include <tapeline/engine/options.hpp>
#include <tapeline/engine/quantities.hpp>

#include "engine/wiring/job_graph.hpp"
#include "feeds/io/bytes/text.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::engine {
namespace {

/// An option's value, and what a message about it begins with.
struct Given {
  std::string_view place;
  std::string_view text;

  template <class Choice>
  [[nodiscard]] Choice one_of(const Words<Choice>& words) const {
    return parse_choice(place, text, words);
  }
  [[nodiscard]] bool truth() const { return one_of<bool>({{"true", true}, {"false", false}}); }
  [[nodiscard]] auto as(const auto& parse) const { return parse(place, text); }
};

struct JobOption {
  std::string_view name;
  void (*set)(JobSettings& job, Given given);
};

std::vector<std::string> parse_names(std::string_view place, std::string_view text) {
  std::vector<std::string> names = parse_list(place, text);
  for (std::string& name : names) {
    name = std::string(feeds::trimmed(name));
  }
  return names;
}

std::optional<double> parse_speed(std::string_view place, std::string_view text) {
  double speed = 0;
  const std::string_view rest(std::from_chars(text.begin(), text.end(), speed).ptr, text.end());
  const bool is_number = (rest.empty() || rest == "x") && speed >= 1e-9 && speed <= 1e12;
  if (!is_number && text != "max") {
    throw UsageError(fmt::format(
        "{}: '{}' is not a speed. Give one above 0, such as 0.5 or 10, or max.", place, text));
  }
  return is_number ? std::optional(speed) : std::nullopt;
}

void set_metrics(JobSettings& job, Given given) {
  if (given.text.find(':') == std::string_view::npos) {
    throw UsageError(
        fmt::format("{}: '{}' is not HOST:PORT, as in 127.0.0.1:9100.", given.place, given.text));
  }
  job.metrics = given.text;
}

/// Any option of a replay makes the job one.
ReplayOptions& replay_of(JobSettings& job) {
  return job.replay ? *job.replay : job.replay.emplace();
}

using J = JobSettings;

template <auto member>
void set_string(J& job, Given given) {
  job.*member = given.text;
}

template <bool J::* member>
void set_truth(J& job, Given given) {
  job.*member = given.truth();
}

template <auto member, auto parse>
void set_parsed(J& job, Given given) {
  job.*member = given.as(parse);
}

template <auto limit, bool J::* is_off>
void set_limit(J& job, Given given) {
  job.*limit = given.as(parse_limit);
  job.*is_off = !(job.*limit);
}

/// TIME, off, auto or auto:CAP.
void set_hold(J& job, Given given) {
  constexpr std::string_view with_cap = "auto:";
  job.hold_is_learned = given.text == "auto" || given.text.starts_with(with_cap);
  if (!job.hold_is_learned) {
    set_limit<&J::max_hold, &J::hold_is_off>(job, given);
    return;
  }
  job.hold_is_off = false;
  job.max_hold.reset();
  if (given.text != "auto") {
    job.max_hold = parse_duration(given.place, given.text.substr(with_cap.size()));
  }
}

/// rows, packets, or a list of kinds.
void set_records(J& job, Given given) {
  const Words<bool Kinds::*> words{{"rows", nullptr},          {"trades", &Kinds::trades},
                                   {"quotes", &Kinds::quotes}, {"levels", &Kinds::levels},
                                   {"nbbo", &Kinds::nbbo},     {"packets", nullptr}};
  const std::vector<std::string> names = given.as(parse_names);
  Kinds kinds{.trades = false};
  for (const std::string& name : names) {
    if (const auto kind = parse_choice(given.place, name, words)) {
      kinds.*kind = true;
    } else if (names.size() > 1) {
      throw UsageError(fmt::format("{}: {} cannot be merged with anything else. Name it alone.",
                                   given.place, name));
    }
  }
  job.kinds = kinds.count() > 0 ? std::optional(kinds) : std::nullopt;
  job.records =
      job.kinds ? Records::trades
                : given.one_of<Records>({{"rows", Records::rows}, {"packets", Records::packets}});
}

template <auto list>
void add_to_replay(J& job, Given given) {
  (replay_of(job).*list).emplace_back(given.text);
}

constexpr auto job_options = std::to_array<JobOption>({
    {"output", [](J& job, Given given) { job.outputs.emplace_back(given.text); }},
    {"as", set_records},
    {"top",
     [](J& job, Given given) {
       job.top = given.one_of<TopKind>({{"best", TopKind::best}, {"round-lot", TopKind::round_lot}});
     }},
    {"lots", set_string<&J::lots>},
    {"with-quote", set_truth<&J::with_quote>},
    {"bars", set_parsed<&J::bars, parse_period>},
    {"prices",
     [](J& job, Given given) {
       job.prices =
           given.one_of<BarPrices>({{"eligible", BarPrices::eligible}, {"all", BarPrices::all}});
     }},
    {"time-format",
     [](J& job, Given given) { job.iso_times = given.one_of<bool>({{"ns", false}, {"iso", true}}); }},
    {"source-column", set_string<&J::source_column>},
    {"rejects", set_string<&J::rejects>},
    {"stats", set_string<&J::stats>},

    {"symbols", set_parsed<&J::symbols, parse_names>},
    {"from", set_string<&J::from>},
    {"to", set_string<&J::to>},
    {"where", set_string<&J::where>},
    {"tz", set_string<&J::zone>},
    {"keep-duplicates", set_truth<&J::keep_duplicates>},
    {"resume", set_truth<&J::resume>},
    {"gap-wait", set_parsed<&J::gap_wait, parse_duration>},
    {"native-symbols", set_truth<&J::native_symbols>},

    {"key", set_string<&J::key>},
    {"key-type",
     [](J& job, Given given) {
       using enum feeds::KeyType;
       job.key_type = given.one_of<feeds::KeyType>(
           {{"time", time}, {"integer", integer}, {"decimal", decimal}, {"text", text}});
     }},
    {"ties",
     [](J& job, Given given) {
       job.ties = given.one_of<Ties>({{"port", Ties::port}, {"arrival", Ties::arrival}});
     }},
    {"group-by", set_parsed<&J::group_by, parse_names>},
    {"sort", set_truth<&J::sort>},
    {"memory", set_parsed<&J::memory, parse_memory>},
    {"temp-dir", set_string<&J::temp_dir>},

    {"reorder", set_parsed<&J::reorder, parse_key_span>},
    {"late",
     [](J& job, Given given) {
       job.late = given.one_of<Late>(
           {{"pass", Late::pass}, {"reject", Late::reject}, {"fail", Late::fail}});
     }},
    {"max-hold", set_hold},
    {"late-target", set_parsed<&J::late_target, parse_share>},
    {"max-ahead", set_limit<&J::max_ahead, &J::ahead_is_off>},
    {"buffer", set_parsed<&J::buffer, parse_count>},
    {"groups", set_parsed<&J::groups, parse_count>},

    {"cpus", set_parsed<&J::cpus, parse_cpus>},
    {"no-pin", set_truth<&J::unpinned>},
    {"idle",
     [](J& job, Given given) {
       job.idle = given.one_of<Idle>(
           {{"spin", Idle::spin}, {"backoff", Idle::backoff}, {"sleep", Idle::sleep}});
     }},
    {"fusion-scheme",
     [](J& job, Given given) {
       using enum FusionScheme;
       job.fusion_scheme = given.one_of<FusionScheme>(
           {{"automatic", automatic}, {"manual", manual}, {"legacy", legacy}});
     }},
    {"fusion-type",
     [](J& job, Given given) {
       using enum FusionType;
       job.fusion_type = given.one_of<FusionType>({{"noChannelInfluence", no_channel_influence},
                                                   {"channelIsolation", channel_isolation},
                                                   {"channelExlocation", channel_exlocation}});
     }},
    {"elements", set_parsed<&J::elements, parse_count>},
    {"width", [](J& job, Given given) { job.widths.emplace_back(given.text); }},

    {"duration", set_parsed<&J::duration, parse_duration>},
    {"name",
     [](J& job, Given given) {
       require_name(given.place, given.text);
       job.name = given.text;
     }},
    {"metrics", set_metrics},

    {"speed", [](J& job, Given given) { replay_of(job).speed = given.as(parse_speed); }},
    {"loop", [](J& job, Given given) { replay_of(job).loops = given.as(parse_count); }},
    {"max-gap", [](J& job, Given given) { replay_of(job).max_gap = given.as(parse_limit); }},
    {"seed", [](J& job, Given given) { replay_of(job).seed = given.as(parse_count); }},
    {"route", add_to_replay<&ReplayOptions::routes>},
    {"recover", add_to_replay<&ReplayOptions::servers>},
    {"snapshot", add_to_replay<&ReplayOptions::snapshot_servers>},
    {"loss", add_to_replay<&ReplayOptions::losses>},
});

}  // namespace

void set_option(JobSettings& settings, std::string_view option, std::string_view value,
                std::string_view place) {
  std::string name(option);
  std::ranges::replace(name, '_', '-');
  const auto* const found = std::ranges::find(job_options, name, &JobOption::name);
  if (found == job_options.end()) {
    throw UsageError(
        fmt::format("there is no option {}. Give one of the flags in tapeline merge --help, with "
                    "no dashes in front.",
                    feeds::excerpt(option)));
  }
  const std::string own_place = "<<" + name + ">>";
  found->set(settings, {place.empty() ? own_place : place, value});
}

std::chrono::nanoseconds parse_period(std::string_view place, std::string_view text) {
  const std::chrono::nanoseconds period = parse_duration(place, text);
  if (period.count() == 0) {
    throw UsageError(fmt::format(R"({}: it must be above 0, as in "1m".)", place));
  }
  return period;
}

void require_name(std::string_view place, std::string_view name) {
  if (name.empty() || name.size() > longest_name || !std::ranges::all_of(name, is_name_character) ||
      std::isdigit(name.front()) != 0) {
    throw UsageError(
        fmt::format("{}: {} is not a valid name. Use up to {} letters, digits and underscores, not "
                    "starting with a digit.",
                    place, feeds::excerpt(name), longest_name));
  }
}

std::string as_job_key(std::string_view option, std::string_view value) {
  if (option == "rejects") {
    return "a sink that reads SOURCE.errors";
  }
  if (option == "tz") {
    return "a time with its offset";
  }
  constexpr std::array keys{"as",
                            "buffer",
                            "gap-wait",
                            "group-by",
                            "groups",
                            "keep-duplicates",
                            "key",
                            "key-type",
                            "late",
                            "max-ahead",
                            "max-hold",
                            "reorder",
                            "source-column",
                            "ties",
                            "time-format",
                            "late-target",
                            "top",
                            "lots",
                            "with-quote",
                            "resume"};
  if (std::ranges::count(keys, option) == 0) {
    return as_flag(option, value);
  }
  std::string key(option);
  std::ranges::replace(key, '-', '_');
  return value.empty() ? key : fmt::format(R"({} = "{}")", key, value);
}

}  // namespace tapeline::engine
