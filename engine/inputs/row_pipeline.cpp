#include <fmt/core.h>

#include "engine/inputs/bounds.hpp"
#include "engine/inputs/port_pipeline.hpp"
#include "engine/plan/merge_options.hpp"
#include "feeds/text/rows/row_reader.hpp"

namespace tapeline::engine {
namespace {

using feeds::KeyType;
using feeds::Row;

/// The first table that has rows, or null.
feeds::TextTable* model_among(const std::vector<feeds::TextTable*>& tables) {
  const auto found = std::ranges::find_if(
      tables, [](const feeds::TextTable* table) { return table->head().has_rows(); });
  return found == tables.end() ? nullptr : *found;
}

/// What the readers share. It is a base so that it outlives them.
struct RowCommons {
  feeds::RowSchema schema;
  std::optional<feeds::GroupTable> groups;
};

class RowPipeline final : private RowCommons, public PortPipeline<Row> {
 public:
  RowPipeline(const Plan& its_plan, Inputs& inputs, std::optional<KeyType> key_type)
      : PortPipeline(its_plan) {
    const JobSettings& job = plan->job;
    const std::vector<feeds::TextTable*> tables = inputs.headed();
    if (!tables.empty()) {
      adopt_columns(tables);
    }
    if (plan->order != Order::stacked || job.from || job.to) {
      schema.key = feeds::plan_keys(tables, job.key, key_type);
    }
    if (schema.key.doubt) {
      notes.emplace_back(*schema.key.doubt);
    }
    if (feeds::TextTable* const model = model_among(tables)) {
      select(*model);
    } else {
      schema.key.unit = 1;  // With no rows, any window will do.
    }
    describe_rows(inputs);
    // A window that does not suit the keys is refused before the files are read through.
    static_cast<void>(merge_options_for(*plan, schema.key, plan->first_inputs()));
    schema.selection.symbols = {job.symbols.begin(), job.symbols.end()};
    narrow_rings_for_long_rows(tables);
    start_readers(inputs);
    context.is_cheap_to_read = reads_cheaply();
    if (job.replay) {
      check_pace(*job.replay);
    }
  }

  [[nodiscard]] Place place_of(const MergeError& error) const override {
    // The row's text is still held, since the merge did not let go of it.
    const Row row = dynamic_cast<const RecordError<Row>&>(error).record();
    feeds::CsvRecord record;
    record.parse(row.text(), {}, true);
    const feeds::TextTable& table = row_reader(*readers[row.input]).table();
    const std::string& name = table.head().header.names[schema.key.column_in(table)];
    return {row.input, at_line(row.line),
            feeds::excerpt(record.fields()[schema.header.find(name, "<<key>>")])};
  }
  [[nodiscard]] Place place_of(const feeds::Disorder& disorder, std::size_t port) const override {
    return {plan->ports[port].front(), at_line(disorder.line())};
  }

 private:
  static const feeds::RowReader& row_reader(const Reader& reader) {
    return dynamic_cast<const feeds::RowReader&>(reader);
  }

  void check_pace(const ReplayOptions& replay) {
    if (schema.key.has_long_keys()) {
      throw UsageError(
          "replay needs rows whose key is a time. Name the column with <<key>>, or its unit with "
          ",unit=.");
    }
    if (schema.key.type == KeyType::integer && replay.speed) {
      notes.emplace_back(
          "the keys were paced as nanoseconds. For others, add ,unit=s|ms|us to the inputs.");
    }
  }

  void adopt_columns(const std::vector<feeds::TextTable*>& tables) {
    schema.header = tables.front()->head().header;
    // Other columns explain more than whatever would then be wrong with the key.
    for (const feeds::TextTable* table : tables) {
      static_cast<void>(table->head().header.places_of(schema.header));
    }
    std::vector<std::size_t> columns;
    columns.reserve(plan->job.group_by.size());
    for (const std::string& name : plan->job.group_by) {
      columns.push_back(schema.header.find(name, "<<group-by>>"));
    }
    if (plan->grouped()) {
      schema.groups = &groups.emplace(std::move(columns));
    }
  }

  void describe_rows(Inputs& inputs) {
    context.keys = schema.key;
    context.fields.any_name = schema.header.names.empty();  // There is then no row to look at.
    context.fields.columns = feeds::columns_as_typed(schema.header.names);
    describe_time_key(inputs.headed());
    for (OpenInput& input : inputs.all()) {
      std::vector<feeds::DecimalMark>& marks = context.fields.marks.emplace_back();
      if (const feeds::TextTable* const table = input.table(); table->has_head()) {
        for (const std::size_t place : table->head().header.places_of(schema.header)) {
          marks.push_back(table->head().marks.at(place));
        }
      }
    }
  }

  // An input's time= may name another column than the rest have as their key.
  void describe_time_key(const std::vector<feeds::TextTable*>& tables) {
    feeds::TextTable* const model = model_among(tables);
    if (!plan->has_expressions || schema.key.type != KeyType::time || model == nullptr) {
      return;
    }
    const auto key_column = [this](const feeds::TextTable* table) {
      const std::vector<std::size_t> places = table->head().header.places_of(schema.header);
      return static_cast<std::size_t>(std::ranges::find(places, schema.key.column_in(*table)) -
                                      places.begin());
    };
    if (std::ranges::count(tables, key_column(model), key_column) == std::ssize(tables)) {
      context.fields.time_key = key_column(model);
      context.read_time =
          time_literals(plan->job, TimeModel::of(schema.key.times_in(*model)), notes);
    }
  }

  // A row in a ring keeps its text in memory.
  void narrow_rings_for_long_rows(const std::vector<feeds::TextTable*>& tables) {
    constexpr std::size_t most_text = std::size_t{8} << 20U;
    constexpr std::size_t usual_longest = 512;
    std::size_t longest = 0;
    for (const feeds::TextTable* table : tables) {
      longest = std::max(longest, table->head().longest_row);
    }
    if (longest > usual_longest) {
      most_in_flight = std::max<std::size_t>(2, most_text / longest);
    }
  }

  void select(feeds::TextTable& model) {
    const JobSettings& job = plan->job;
    if (!job.from && !job.to) {
      return;
    }
    if (schema.key.type != KeyType::time) {
      schema.selection.from = bound("<<from>>", job.from);
      schema.selection.to = bound("<<to>>", job.to);
      return;
    }
    const auto times = select_by_time(job, TimeModel::of(schema.key.times_in(model)), notes);
    schema.selection.from = times.from ? std::optional(feeds::RowKey{*times.from}) : std::nullopt;
    schema.selection.to = times.to ? std::optional(feeds::RowKey{*times.to}) : std::nullopt;
  }

  [[nodiscard]] std::optional<feeds::RowKey> bound(std::string_view flag,
                                                   const std::optional<std::string>& text) const {
    feeds::RowKey key;
    if (text &&
        key.parse(*text, schema.key.type, feeds::DecimalMark::point) != feeds::Fault::none) {
      throw UsageError(fmt::format(
          "{}: '{}' is not {}, as the keys are. If they are times, add ,unit=s|ms|us|ns to the "
          "inputs.",
          flag, *text, schema.key.type == KeyType::integer ? "an integer" : "a number"));
    }
    return text ? std::optional(key) : std::nullopt;
  }

  [[nodiscard]] std::unique_ptr<Reader> open_reader(PortInputs inputs) const override {
    OpenInput& input = *inputs.front();
    auto reader = std::make_unique<feeds::RowReader>(*input.table(), input.about().number, schema);
    reader->start();
    return reader;
  }

  std::unique_ptr<feeds::Sorter<Row>> make_sorter(Reader& reader, feeds::SortPlan sort_plan,
                                                  feeds::SortSpace& space) const override {
    return feeds::make_sorter(reader, sort_plan, space);
  }

  [[nodiscard]] bool reads_cheaply() const {
    return std::ranges::all_of(readers, [](const std::unique_ptr<Reader>& any) {
      const feeds::RowReader& reader = row_reader(*any);
      return reader.has_shortcut() && !reader.table().cursor().window().stream().is_decoded();
    });
  }
  void discard(std::span<const Row> rows) const noexcept override {
    feeds::BlockReleaser releaser;
    for (const Row& row : rows) {
      releaser.release(row.block);
    }
    releaser.flush();
  }
};

}  // namespace

std::unique_ptr<Pipeline> make_row_pipeline(const Plan& plan, Inputs& inputs,
                                            std::optional<KeyType> key_type) {
  return std::make_unique<RowPipeline>(plan, inputs, key_type);
}

}  // namespace tapeline::engine
