#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include <fmt/format.h>

#include <tapeline/pinning/region.hpp>

#include "engine/job_file/section.hpp"
#include "engine/wiring/job_graph.hpp"
#include "feeds/io/bytes/byte_stream.hpp"
#include "feeds/io/files/links.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/table/csv_record.hpp"

namespace tapeline::engine {
namespace {

using Keys = std::vector<std::string_view>;

constexpr std::size_t most_operators = 1024;

const Words<OperatorKind> operator_kind_words{
    {"source", OperatorKind::source}, {"merge", OperatorKind::merge},
    {"union", OperatorKind::unite},   {"heartbeat", OperatorKind::heartbeat},
    {"filter", OperatorKind::filter}, {"bars", OperatorKind::bars},
    {"sink", OperatorKind::sink}};

const Words<DispatchStyle> dispatch_words{{"broadcast", DispatchStyle::broadcast},
                                          {"round_robin", DispatchStyle::round_robin},
                                          {"numeric", DispatchStyle::numeric},
                                          {"hash", DispatchStyle::hash},
                                          {"name", DispatchStyle::name}};

std::size_t parse_width(std::string_view place, std::string_view text) {
  return parse_count_up_to(Region::max_width, place, text);
}

unsigned parse_cpu(std::string_view place, std::string_view text) {
  const std::vector<unsigned> cpus = parse_cpus(place, text);
  if (cpus.size() != 1) {
    throw UsageError(fmt::format("{}: an operator runs on one CPU. Give one number.", place));
  }
  return cpus.front();
}

Keys keys_of(OperatorKind kind) {
  switch (kind) {
    case OperatorKind::source:
      return {"from", "as", "top", "lots", "with_quote"};
    case OperatorKind::merge:
      return {"inputs", "key",      "key_type",  "group_by", "ties",   "reorder",
              "late",   "max_hold", "max_ahead", "buffer",   "groups", "late_target"};
    case OperatorKind::heartbeat:
      return {"inputs", "interval", "slack"};
    case OperatorKind::filter:
      return {"inputs", "where"};
    case OperatorKind::bars:
      return {"inputs", "interval", "prices", "lots"};
    case OperatorKind::sink:
      return {"inputs", "to", "batch", "time_format", "source_column"};
    default:
      return {"inputs"};
  }
}

InputLink read_input(const Section::Value& value, const Written& reader) {
  InputLink link{.from = value.text,
                 .written = {reader.file, reader.what + ": inputs", value.line}};
  if (value.kind != Section::Value::Kind::text) {
    if (value.kind != Section::Value::Kind::table) {
      throw link.written.error({}, R"(each must be a name in quotes, or { from = "NAME", ... }.)");
    }
    const Section section(value, reader.file, link.written.what);
    section.allow({"from", "dispatch", "expression"});
    section.require("from", R"("tape")");
    link = {.from = section.text("from").value_or(""), .written = section.written()};
    section.choose("dispatch", link.style, dispatch_words);
    link.expression = section.text("expression").value_or("");
    if (link.style > DispatchStyle::round_robin) {
      section.require("expression", R"("symbol")");
    } else if (link.written.has("expression")) {
      throw link.written.error("expression", "only numeric, hash and name dispatch use one.");
    }
  }
  if (constexpr std::string_view suffix = ".errors"; link.from.ends_with(suffix)) {
    link.from.resize(link.from.size() - suffix.size());
    link.errors = true;
  }
  return link;
}

/// Keys that are options of the command too. Those in `amounts` may be integers.
void read_options(const Section& section, JobSettings& settings, const Keys& texts,
                  const Keys& amounts = {}) {
  for (const Keys* const keys : {&texts, &amounts}) {
    for (const std::string_view key : *keys) {
      if (const auto value = keys == &texts ? section.text(key) : section.text_or_integer(key)) {
        set_option(settings, key, *value, section.written().at(key));
      }
    }
  }
}

void read_source(const Section& section, JobSettings& source) {
  source.inputs = section.texts("from");
  if (section.written().has("as")) {
    set_option(source, "as", fmt::format("{}", fmt::join(section.texts("as"), ",")),
               section.written().at("as"));
  }
  if (source.records == Records::packets) {
    throw section.written().error(
        "as", "a job carries no packets. Merge captures with `tapeline merge`.");
  }
  read_options(section, source, {"top", "lots"});
  source.with_quote = section.is_true("with_quote");
}

void read_merge(const Section& section, JobSettings& merge) {
  read_options(section, merge, {"key", "key_type", "ties", "late", "late_target"},
               {"reorder", "max_hold", "max_ahead", "buffer", "groups"});
  for (const std::string& columns : section.texts("group_by")) {
    for (const std::string& column : parse_list(section.written().at("group_by"), columns)) {
      merge.group_by.emplace_back(feeds::trimmed(column));
    }
  }
}

void read_sink(const Section& section, OperatorSpec& sink) {
  sink.settings.outputs = section.texts("to");
  read_options(section, sink.settings, {"time_format", "source_column"});
  if (const auto batch = section.section("batch", section.written().what + ": batch")) {
    batch->allow({"records", "bytes", "age", "idle"});
    batch->read("records", sink.batch.records, parse_count);
    batch->read("bytes", sink.batch.bytes, parse_bytes);
    batch->read("age", sink.batch.age, parse_duration);
    batch->read("idle", sink.batch.idle, parse_duration);
  }
}

void read_placement(const Section& section, NodeOptions& placement) {
  placement.colocate = section.texts("colocate");
  placement.exlocate = section.texts("exlocate");
  placement.isolate = section.is_true("isolate");
  section.read("cpu", placement.cpu, parse_cpu);
  section.read("capacity", placement.capacity, [](std::string_view place, std::string_view text) {
    return parse_count_up_to(std::size_t{1} << 22U, place, text);
  });
  placement.description = section.text("description").value_or("");
}

OperatorSpec read_operator(const std::string& name, const Section& section) {
  OperatorSpec spec{.name = name, .written = section.written()};
  section.require("kind", R"("filter")");
  section.choose("kind", spec.kind, operator_kind_words);
  Keys keys = keys_of(spec.kind);
  keys.insert(keys.end(), {"kind", "description", "region", "channel", "colocate", "exlocate",
                           "isolate", "cpu"});
  if (spec.kind != OperatorKind::source) {
    keys.emplace_back("capacity");
  }
  section.allow(keys);
  const Words<std::string_view> required{{"inputs", R"(["tape"])"},
                                         {"from", R"("nyse.pcap,venue=XNYS")"},
                                         {"to", R"("tape.csv")"},
                                         {"where", R"("size >= 100")"},
                                         {"interval", R"("1m")"}};
  for (const auto& [key, example] : required) {
    if (std::ranges::count(keys, key) > 0) {
      section.require(key, example);
    }
  }

  // Keys that this kind does not have were refused above, and so read as absent.
  spec.region = section.text("region");
  spec.channel = section.text("channel");
  for (const Section::Value* const input : section.values("inputs")) {
    spec.inputs.push_back(read_input(*input, spec.written));
  }
  read_placement(section, spec.placement);
  read_source(section, spec.settings);
  read_merge(section, spec.settings);
  spec.where = section.text("where").value_or("");
  section.read("interval", spec.interval, parse_period);
  read_options(section, spec.settings, {"prices"});
  section.read("slack", spec.slack, parse_duration);
  read_sink(section, spec);
  return spec;
}

RegionSpec read_region(const std::string& name, const Section& section) {
  section.allow({"width", "max_width", "names", "description"});
  RegionSpec region{.name = name, .written = section.written(), .names = section.texts("names")};
  if (!region.written.has("names")) {
    section.require("width", "4");
    section.read("width", region.width, parse_width);
    region.max_width = std::max(region.max_width, region.width);
    section.read("max_width", region.max_width, parse_width);
    if (region.max_width < region.width) {
      throw region.written.error("max_width", "it is below the width. Raise it.");
    }
    return region;
  }
  section.require("names", R"(["XNYS", "XPSX"])");
  if (region.written.has("width") || region.written.has("max_width")) {
    throw region.written.error("names",
                               "an extension point has names instead of a width. Keep one.");
  }
  region.max_width = region.width =
      parse_width(region.written.at("names"), std::to_string(region.names.size()));
  if (std::set(region.names.begin(), region.names.end()).size() != region.width) {
    throw region.written.error("names", "a name is there twice. Give each channel its own.");
  }
  return region;
}

void read_settings(const Section& section, JobGraph& job) {
  section.allow({"name", "description", "fusion_scheme", "fusion_type", "elements", "cpus", "idle",
                 "gap_wait", "native_symbols", "keep_duplicates", "resume", "metrics"});
  job.written = section.written();
  if (const std::optional<std::string> name = section.text("name")) {
    require_name(job.written.at("name"), *name);
    job.name = *name;
  }
  JobSettings placement;
  read_options(section, placement, {"fusion_scheme", "fusion_type"}, {"elements"});
  apply_fusion(placement, job.fusion);
  if (job.fusion.scheme == FusionScheme::manual) {
    section.require("elements", "3");
  }
  for (const Section::Value* const item : section.values("cpus")) {
    std::ranges::copy(parse_cpus(job.written.at("cpus"), item->text),
                      std::back_inserter(job.settings.cpus));
  }
  read_options(section, job.settings, {"idle", "metrics"}, {"gap_wait"});
  job.settings.native_symbols = section.is_true("native_symbols");
  job.settings.keep_duplicates = section.is_true("keep_duplicates");
  job.settings.resume = section.is_true("resume");
}

std::string name_from_path(const std::filesystem::path& path) {
  std::string name = path.stem().string().substr(0, longest_name - 1);
  std::ranges::replace_if(name, std::not_fn(is_name_character), '_');
  return name.empty() || std::isdigit(name.front()) != 0 ? '_' + name : name;
}

}  // namespace

JobGraph read_job_file(const std::string& path) {
  const Section::Value table = read_toml_file(path);
  const Section file(table, feeds::input_name(path), {});
  file.allow({"job", "region", "operator"});
  JobGraph job{.path = path, .name = name_from_path(path), .written = file.written()};
  // A job that comes through a pipe or a descriptor has no folder of its own.
  if (path != "-" && feeds::size_of_file(path) && !feeds::descriptor_named(path)) {
    job.settings.folder = std::filesystem::path(path).parent_path();
  }
  if (const std::optional<Section> settings = file.section("job", "job")) {
    read_settings(*settings, job);
  }
  for (const auto& [name, section] : file.named_sections("region")) {
    job.regions.push_back(read_region(name, section));
  }
  for (const auto& [name, section] : file.named_sections("operator")) {
    if (job.operators.size() == most_operators) {
      throw section.written().error(
          {}, fmt::format("a job has at most {} operators. Use a region, or a pattern in a source.",
                          most_operators));
    }
    job.operators.push_back(read_operator(name, section));
  }
  if (job.operators.empty()) {
    throw file.written().error({}, "the job has no [operator.NAME]. Add a source and a sink.");
  }
  return job;
}

}  // namespace tapeline::engine
