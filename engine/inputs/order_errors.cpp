#include "engine/inputs/order_errors.hpp"

#include <fmt/core.h>

namespace tapeline::engine {
namespace {

feeds::ContentError error_at(const Pipeline::Place& place, const Plan& plan,
                             std::string_view message) {
  const std::string name = plan.inputs[place.input].name();
  return {{name, place.where, message}, {name}};
}

std::string cause_of(const MergeError& error, const std::string& key, const Plan& plan) {
  const JobSettings& job = plan.job;
  if (error.cause() == MergeError::Cause::too_many_groups) {
    return fmt::format("there are more than {} groups. Raise <<groups>>.", job.groups);
  }
  if (error.cause() == MergeError::Cause::bad_time) {
    return fmt::format(
        "the time {} is too far past its receive time. Raise <<max-ahead>>, or pass <<late=pass>> "
        "or <<late=reject>>.",
        key);
  }
  return fmt::format(
      "the key {} is late: the merge has already moved past it. Widen <<reorder>>{}{}, or pass "
      "<<late=pass>>{}.",
      key, plan.has_hold() ? " or <<max-hold>>" : "", job.group_by.empty() ? "" : " or <<buffer>>",
      plan.is_live ? " or <<late=reject>>" : ", <<late=reject>> or <<sort>>");
}

}  // namespace

feeds::ContentError explain(const MergeError& error, const Pipeline& pipeline, const Plan& plan) {
  const Pipeline::Place place = pipeline.place_of(error);
  return error_at(place, plan, cause_of(error, place.key, plan));
}

feeds::ContentError explain(const feeds::UnsortedPort& disorder, const Pipeline& pipeline,
                            const Plan& plan) {
  return error_at(
      pipeline.place_of(disorder, disorder.port()), plan,
      plan.can_read_twice(plan.ports[disorder.port()])
          ? "the file changed after its order was checked. Run again once it is complete."
          : "the input is not sorted: this row belongs before rows that have already left, and a "
            "pipe cannot be read twice. Pass <<sort>>, which reads it all first.");
}

}  // namespace tapeline::engine
