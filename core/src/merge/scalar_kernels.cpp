#include "merge/kernels.hpp"
#include "merge/loser_tree.hpp"

namespace tapeline::detail {
namespace {

template <From End>
class TwoHeads {
 public:
  using Way = Direction<End>;

  explicit TwoHeads(const KernelJob& job) noexcept
      : a_(job.words + Way::first(job.runs[0])), b_(job.words + Way::first(job.runs[1])) {}

  std::uint64_t pop() noexcept {
    const std::uint64_t a = *a_;
    const std::uint64_t b = *b_;
    const std::ptrdiff_t took_b = (End == From::front ? b < a : a < b) ? 1 : 0;
    a_ += Way::step * (1 - took_b);
    b_ += Way::step * took_b;
    return Way::sooner(a, b);
  }

 private:
  const std::uint64_t* a_;
  const std::uint64_t* b_;
};

}  // namespace

void merge_two_way(const KernelJob& job) noexcept {
  TwoHeads<From::front> front(job);
  TwoHeads<From::back> back(job);
  merge_from_both_ends(job, front, back);
}

void merge_loser_tree(const KernelJob& job) noexcept {
  LoserTree<From::front> front(job, job.trees);
  LoserTree<From::back> back(job, job.trees + (std::size_t{2} << job.layout.port_bits));
  merge_from_both_ends(job, front, back);
}

}  // namespace tapeline::detail
