#include <fmt/core.h>

#include <tapeline/core/simd.hpp>
#include <tapeline/engine/json.hpp>

#include "engine/json/json_text.hpp"

namespace tapeline::engine {
namespace {

Json json_of(const feeds::StreamSummary& stream) {
  const feeds::StreamReport& report = stream.report;
  Json lines = Json::array();
  for (const feeds::LineReport& line : report.lines) {
    lines.push_back({{"address", line.address.text()},
                     {"packets", line.packets},
                     {"won", line.won},
                     {"duplicates", line.duplicates},
                     {"malformed", line.malformed},
                     {"kernel_drops", line.kernel_drops}});
  }
  Json gaps = Json::array();
  for (const feeds::Gap& gap : report.gaps) {
    gaps.push_back({gap.first, gap.last});
  }
  return {{"input", stream.input},         {"address", stream.address.text()},
          {"feed", stream.protocol},       {"sequenced", report.sequenced},
          {"messages", report.messages},   {"duplicates", report.duplicates},
          {"missing", report.missing},     {"too_late", report.too_late},
          {"restarts", report.restarts},   {"lines", lines},
          {"gap_count", report.gap_count}, {"gaps", gaps},
          {"requests", report.requests},   {"recovered", report.recovered},
          {"late_join", report.late_join}};
}

Json json_of(std::span<const std::string_view> words, std::span<const std::uint64_t> counts) {
  Json json;
  for (std::size_t index = 0; index < words.size(); ++index) {
    json[std::string(words[index])] = counts[index];
  }
  return json;
}

Json json_of(const TradeSurvey& trades) {
  return {{"trades", trades.count},
          {"kinds", json_of(feeds::kind_words, trades.by_kind)},
          {"flags", json_of(feeds::flag_words, trades.by_flag)},
          {"filtered", trades.filtered},
          {"rejected", trades.rejected},
          {"first_ts_event", or_null(trades.first_time)},
          {"last_ts_event", or_null(trades.last_time)},
          {"out_of_order", trades.out_of_order},
          {"worst_step_back_ns", trades.worst_step_back},
          {"venues", trades.venues},
          {"symbols", trades.symbols.size()}};
}

Json json_of(const Distribution& values) {
  if (values.count == 0) {
    return nullptr;
  }
  return {{"min", values.min}, {"p50", values.p50},    {"p90", values.p90},
          {"p99", values.p99}, {"p99.9", values.p999}, {"max", values.max}};
}

/// Adds to a stream's object, and to those of any lines that it has.
void add_timing(Json& stream, const StreamTiming& timing) {
  stream.update({{"delay_from", timing.has_send_times ? "send" : "event"},
                 {"busiest_millisecond", timing.busiest_millisecond},
                 {"busiest_second", timing.busiest_second}});
  for (std::size_t index = 0; index < timing.lines.size(); ++index) {
    const LineTiming& line = timing.lines[index];
    stream["lines"][index].update({{"address", line.address.text()},
                                   {"timed", line.delay.count},
                                   {"delay_ns", json_of(line.delay)},
                                   {"paired", line.paired},
                                   {"ahead", line.lead.count},
                                   {"lead_ns", json_of(line.lead)}});
  }
}

Json json_of(const InspectedInput& input) {
  Json json = {{"name", input.name}, {"format", input.format}};
  if (const std::optional<feeds::CaptureSummary>& capture = input.capture) {
    json.update({{"packets", capture->packets},
                 {"feed_packets", capture->of_feeds},
                 {"other_udp", capture->of_no_feed},
                 {"not_udp", capture->not_udp},
                 {"first_packet_time", or_null(capture->first_time)},
                 {"last_packet_time", or_null(capture->last_time)}});
  }
  if (!input.columns.empty()) {
    json["columns"] = input.columns;
  }
  json.update(input.trades ? json_of(*input.trades) : Json{{"rows", or_null(input.rows)}});
  json["streams"] = Json::array();
  for (const InspectedStream& stream : input.streams) {
    json["streams"].emplace_back(json_of(stream.summary)).update(json_of(stream.trades));
    add_timing(json["streams"].back(), stream.timing);
  }
  json["notes"] = texts_of(input.notes);
  json["losses"] = texts_of(input.losses);
  return json;
}

Json json_of(const Ledger& ledger) {
  return {{"in", ledger.in},
          {"out", ledger.out},
          {"filtered", ledger.filtered},
          {"rejected", ledger.rejected},
          {"dropped", ledger.dropped}};
}

// As text, because many readers of JSON keep only 53 bits of a number. Null if the run took none.
Json digest_of(const Report& report, std::uint64_t digest) {
  return report.digest == 0 ? Json() : Json(fmt::format("{:016x}", digest));
}

Json json_of(const Report::Operator& one, const Report& report) {
  Json json = {{"name", one.name}};
  json.update(json_of(one.ledger));
  json["late"] = one.late;
  json["bad_time"] = one.bad_time;
  json["duplicates"] = one.duplicates;
  if (one.bars) {
    json["bars"] = *one.bars;
  }
  if (one.digest) {
    json.update({{"batches", or_null(one.batches)}, {"digest", digest_of(report, *one.digest)}});
  }
  return json;
}

Json json_of(const Advice::Outcome& outcome) {
  return {{"trades", outcome.trades},
          {"late", outcome.late},
          {"late_share", outcome.late_share()},
          {"delay_mean_ns", outcome.mean_delay.count()},
          {"delay_p50_ns", outcome.median_delay.count()},
          {"delay_p99_ns", outcome.p99_delay.count()},
          {"delay_max_ns", outcome.longest_delay.count()}};
}

Json json_of(const Advice::Row& row, const std::vector<std::string>& names) {
  Json json = {{"hold_ns", row.hold.count()}};
  json.update(json_of(row.all));
  json["feeds"] = Json::array();
  for (std::size_t feed = 0; feed < row.feeds.size(); ++feed) {
    json["feeds"].emplace_back(Json{{"name", names[feed]}}).update(json_of(row.feeds[feed]));
  }
  return json;
}

}  // namespace

std::string to_json(const Advice& advice, double target) {
  Json holds = Json::array();
  for (const Advice::Row& row : advice.rows) {
    holds.push_back(json_of(row, advice.feeds));
  }
  Json streams = Json::array();
  for (std::size_t feed = 0; feed < advice.timings.size(); ++feed) {
    add_timing(streams.emplace_back(Json{{"name", advice.feeds[feed]}}), advice.timings[feed]);
  }
  return text_of({{"holds", holds},
                  {"auto", advice.learned ? json_of(*advice.learned, advice.feeds) : Json()},
                  {"target", target},
                  {"smallest", advice.smallest ? json_of(*advice.smallest, advice.feeds) : Json()},
                  {"streams", streams},
                  {"notes", texts_of(advice.notes)}});
}

std::string to_json(std::span<const Snapshot> snapshots) {
  Json runs = Json::array();
  for (const Snapshot& snapshot : snapshots) {
    Json run = {
        {"name", snapshot.job}, {"pid", snapshot.process}, {"uptime_ns", snapshot.uptime.count()}};
    for (const Sample& sample : snapshot.samples) {
      Json& list = run[sample.kind + 's'];
      if (list.empty() || list.back()["name"] != sample.subject ||
          list.back().contains(sample.name)) {
        list.push_back({{"name", sample.subject}});
      }
      list.back()[sample.name] =
          sample.name == "cpu" && sample.value < 0 ? Json() : Json(sample.value);
    }
    runs.push_back(run);
  }
  return text_of({{"runs", runs}});
}

std::string to_json(const GraphPlan& plan) {
  Json elements = Json::array();
  for (const GraphPlan::Element& element : plan.elements) {
    elements.push_back(
        {{"cpu", or_null(element.cpu)}, {"operators", element.operators}, {"cold", element.cold}});
  }
  return text_of({{"elements", elements}, {"notes", plan.notes}});
}

std::string to_json(std::span<const InspectedInput> inputs) {
  Json all = Json::array();
  for (const InspectedInput& input : inputs) {
    all.push_back(json_of(input));
  }
  return text_of({{"inputs", all}});
}

std::string to_json(const Report& report, Wording wording) {
  Json streams = Json::array();
  for (const feeds::StreamSummary& stream : report.streams) {
    streams.push_back(json_of(stream));
  }
  Json ports = Json::array();
  for (const Report::Port& port : report.ports) {
    ports.push_back({{"name", port.name},
                     {"in", port.tally.all()},
                     {"late", port.late},
                     {"sorted_whole", port.sorted_whole}});
    if (port.position) {
      ports.back()["position"] = *port.position;
    }
  }
  Json threads = Json::array();
  for (const ThreadReport& thread : report.threads) {
    threads.push_back(
        {{"name", thread.name}, {"cpu", or_null(thread.cpu)}, {"operators", thread.operators}});
  }
  Json stats = json_of(report.ledger);
  stats.update({
      {"late", report.late},
      {"bad_time", report.bad_time},
      {"forced", report.forced},
      {"mean_delay_ns", report.mean_delay.count()},
      {"p99_delay_ns", report.p99_delay.count()},
      {"duplicates", report.duplicates},
      {"missing", report.missing},
      {"digest", digest_of(report, report.digest)},
      {"spilled_bytes", report.spilled_bytes},
      {"simd", simd_target()},
      {"ports", ports},
      {"streams", streams},
      {"threads", threads},
      {"losses", texts_of(report.losses, wording)},
  });
  if (const auto& pace = report.pace) {
    stats["replay"] = {{"scheduled_ns", pace->scheduled.count()},
                       {"elapsed_ns", pace->elapsed.count()},
                       {"lateness_p50_ns", pace->median_lateness.count()},
                       {"lateness_p99_ns", pace->p99_lateness.count()},
                       {"lateness_max_ns", pace->worst_lateness.count()},
                       {"gaps_cut", pace->gaps_cut}};
  }
  if (!report.operators.empty()) {
    stats.update({{"copies", report.copies}, {"combined", report.combined}});
  }
  for (const Report::Operator& one : report.operators) {
    stats["operators"].push_back(json_of(one, report));
  }
  return text_of(stats);
}

}  // namespace tapeline::engine
