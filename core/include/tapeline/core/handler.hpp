// A handler is any object with an overload for each kind of event that it wants. Job::on() and
// Subscriber::poll() call it alike, so one strategy serves live, recorded and captured data.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include <tapeline/core/names.hpp>
#include <tapeline/core/quote.hpp>
#include <tapeline/core/status.hpp>

namespace tapeline {

/// The texts behind an event's numbers, for an overload that takes it after the event. The texts
/// last as long as the run or the subscriber. The numbers differ from one source to another, so a
/// strategy should keep its state by the texts.
class Names {
 public:
  // NOLINTBEGIN(*-explicit-*): a handler is called with the table or the subscriber itself
  Names(const NameTable& table) noexcept
      : source_(&table), look_up_([](const void* source, Text text, std::uint32_t number) noexcept {
          const auto& names = *static_cast<const NameTable*>(source);
          if (text == Text::conditions) {
            return names.conditions(static_cast<std::uint16_t>(number));
          }
          const Instrument& named = names.instrument(number);
          return text == Text::venue ? named.venue : named.symbol;
        }) {}

  template <class Tape>
    requires requires(const Tape& tape) { tape.symbol(0); }
  Names(const Tape& tape) noexcept
      : source_(&tape), look_up_([](const void* source, Text text, std::uint32_t number) noexcept {
          const auto& names = *static_cast<const Tape*>(source);
          if (text == Text::conditions) {
            return names.conditions(static_cast<std::uint16_t>(number));
          }
          return text == Text::venue ? names.venue(number) : names.symbol(number);
        }) {}
  // NOLINTEND(*-explicit-*)

  [[nodiscard]] std::string_view venue(std::uint32_t instrument) const noexcept {
    return look_up_(source_, Text::venue, instrument);
  }
  [[nodiscard]] std::string_view symbol(std::uint32_t instrument) const noexcept {
    return look_up_(source_, Text::symbol, instrument);
  }
  [[nodiscard]] std::string_view conditions(std::uint16_t number) const noexcept {
    return look_up_(source_, Text::conditions, number);
  }

 private:
  enum class Text : std::uint8_t { venue, symbol, conditions };

  const void* source_;
  std::string_view (*look_up_)(const void* source, Text text, std::uint32_t number) noexcept;
};

namespace detail {

/// Stands for whatever a handler takes after the event.
struct AnyArgument {
  template <class T>
  operator T&() const;  // NOLINT(*-explicit-*): it is only named in concepts
};

/// `Source` is what gives the names: a NameTable or a Subscriber.
template <class Handler, class Event, class Source>
concept TakesEvent =
    std::invocable<Handler&, const Event&, const Source&> || std::invocable<Handler&, const Event&>;

/// It has an overload for the event, but none that can be called.
template <class Handler, class Event, class Source>
concept MistakesEvent =
    !TakesEvent<Handler, Event, Source> &&
    (std::invocable<Handler&, Event&> || std::invocable<Handler&, Event> ||
     std::invocable<Handler&, Event&, AnyArgument> || std::invocable<Handler&, Event, AnyArgument>);

template <class Handler, class Source, class... Events>
concept HandlerOf = (TakesEvent<Handler, Events, Source> || ...) &&
                    !(MistakesEvent<Handler, Events, Source> || ...);

/// Calls the handler's overload for the event, if it has one.
template <class Handler, class Event, class Source>
void give_event([[maybe_unused]] Handler& handler, [[maybe_unused]] const Event& event,
                [[maybe_unused]] const Source& source) {
  if constexpr (std::same_as<Event, Status>) {
    // A recording has other positions than its ring had, and no strategy has a use for them.
    if (event.kind == StatusKind::position) {
      return;
    }
  }
  if constexpr (std::invocable<Handler&, const Event&, const Source&>) {
    handler(event, source);
  } else if constexpr (std::invocable<Handler&, const Event&>) {
    handler(event);
  }
}

template <class Handler, class Source>
void give_record(Handler& handler, const Trade& record, const Source& source) {
  visit_record(record, [&](const auto& event) { give_event(handler, event, source); });
}

}  // namespace detail
}  // namespace tapeline
