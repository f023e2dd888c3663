#include <array>

#include <fmt/core.h>

#include "engine/inputs/bounds.hpp"
#include "engine/inputs/port_pipeline.hpp"
#include "engine/plan/merge_options.hpp"
#include "feeds/wire/capture/packet_rows.hpp"

namespace tapeline::engine {
namespace {

using feeds::Row;

/// For a file of no bytes, as a capture that was stopped at once leaves.
class NoPackets final : public feeds::InputReader<Row> {
 public:
  feeds::Read read(std::span<Row> /*rows*/) override { return {0, feeds::Flow::end}; }
  [[nodiscard]] int descriptor() const noexcept override { return -1; }
  [[nodiscard]] feeds::Tally tally() const noexcept override { return {}; }
};

std::optional<std::int64_t> first_packet_time(const Plan& plan) {
  for (const Port& port : plan.ports) {
    if (!plan.can_read_twice(port)) {
      break;
    }
    std::atomic<std::uint64_t> bytes_read{0};
    const PortCopy copy(plan, port, bytes_read);
    OpenInput& input = *copy.inputs().front();
    std::array<feeds::CapturedPacket, 1> first;
    if (input.is_capture() &&
        feeds::open_capture(input.about(), input.bytes())->read(first).size > 0) {
      return first.front().time;
    }
  }
  return std::nullopt;
}

/// What the readers share. It is a base so that it outlives them.
struct PacketCommons {
  mutable feeds::InterfaceTable interfaces;
  feeds::Selection<std::int64_t> selection;
};

class PacketPipeline final : private PacketCommons, public PortPipeline<Row> {
 public:
  PacketPipeline(const Plan& its_plan, Inputs& inputs) : PortPipeline(its_plan) {
    context.interfaces = &interfaces;
    context.is_cheap_to_read = true;
    if (plan->job.from || plan->job.to) {
      selection = select_by_time(plan->job,
                                 {.zone = plan->inputs.front().feed.exchange_zone(),
                                  .first = [this] { return first_packet_time(*plan); }},
                                 notes);
    }
    if (plan->job.from && !plan->send) {
      notes.emplace_back(
          "packets were chosen by capture time, so a feed among them lacks its earlier symbols and "
          "orders. For a part that decodes as it does in the whole, use `tapeline cut`.");
    }
    // A server must also have what came before.
    if (plan->send && !plan->send->servers.empty()) {
      std::swap(context.send_from, selection.from);
    }
    // A packet in a ring keeps its bytes in memory, and may be a jumbo frame.
    most_in_flight = 4096;
    start_readers(inputs);
  }

  [[nodiscard]] Place place_of(const MergeError& error) const override {
    const Row packet = dynamic_cast<const RecordError<Row>&>(error).record();
    return {packet.input, at_byte(packet.line), feeds::show_time(packet.key)};
  }
  [[nodiscard]] Place place_of(const feeds::Disorder& disorder, std::size_t port) const override {
    return {plan->ports[port].front(), at_byte(disorder.line())};
  }

 private:
  [[nodiscard]] std::unique_ptr<Reader> open_reader(PortInputs inputs) const override {
    OpenInput& input = *inputs.front();
    return input.is_capture()
               ? feeds::open_packets(input.about(), input.bytes(), interfaces, selection)
               : std::make_unique<NoPackets>();
  }
  std::unique_ptr<feeds::Sorter<Row>> make_sorter(Reader& reader, feeds::SortPlan sort_plan,
                                                  feeds::SortSpace& space) const override {
    return feeds::make_sorter(reader, sort_plan, space);
  }
};

}  // namespace

std::unique_ptr<Pipeline> make_packet_pipeline(const Plan& plan, Inputs& inputs) {
  return std::make_unique<PacketPipeline>(plan, inputs);
}

}  // namespace tapeline::engine
