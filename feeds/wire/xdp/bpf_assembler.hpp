#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <linux/bpf.h>

#include "feeds/io/files/descriptor.hpp"

namespace tapeline::feeds::bpf {

// NOLINTNEXTLINE(performance-enum-size): registers are passed as numbers
enum Register : unsigned { r0, r1, r2, r3, r4, r5, context, saved, entry, stamp_time, stack };

/// Writes BPF instructions. The programs are short enough not to be worth a second compiler.
class Assembler {
 public:
  /// The jumps that are waiting to learn their target.
  using Label = std::vector<std::size_t>;

  void set(Register to, int value) { add(BPF_ALU64 | BPF_MOV | BPF_K, to, r0, 0, value); }
  void set(Register to, Register from) { add(BPF_ALU64 | BPF_MOV | BPF_X, to, from); }
  void set(Register to, Register from, int plus) {
    set(to, from);
    // NOLINTNEXTLINE(misc-redundant-expression): two of the opcode's fields are 0
    add(BPF_ALU64 | BPF_ADD | BPF_K, to, r0, 0, plus);
  }
  void set(Register to, const Descriptor& map) {
    // NOLINTNEXTLINE(misc-redundant-expression): two of the opcode's fields are 0
    add(BPF_LD | BPF_DW | BPF_IMM, to, static_cast<Register>(BPF_PSEUDO_MAP_FD), 0, map.get());
    add(0);
  }
  void apply(unsigned operation, Register to, int value) {
    add(BPF_ALU64 | operation | BPF_K, to, r0, 0, value);
  }
  void apply(unsigned operation, Register to, Register from) {
    add(BPF_ALU64 | operation | BPF_X, to, from);
  }
  void load(unsigned size, Register to, Register base, int offset) {
    add(BPF_LDX | BPF_MEM | size, to, base, offset);
  }
  void store(unsigned size, Register base, int offset, Register from) {
    add(BPF_STX | BPF_MEM | size, base, from, offset);
  }
  void fetch_add(Register base, Register amount) {
    add(BPF_STX | BPF_ATOMIC | BPF_DW, base, amount, 0, BPF_ADD | BPF_FETCH);
  }
  /// A store that no earlier one can overtake.
  void exchange(Register base, int offset, Register value) {
    add(BPF_STX | BPF_ATOMIC | BPF_DW, base, value, offset, BPF_XCHG);
  }
  void call(bpf_func_id helper) { add(BPF_JMP | BPF_CALL, r0, r0, 0, helper); }
  /// Calls a helper of `map` with the key that is on the stack at `key_at`.
  void call(bpf_func_id helper, const Descriptor& map, int key_at) {
    set(r1, map);
    set(r2, stack, key_at);
    call(helper);
  }
  void jump(Label& label) {
    label.push_back(code_.size());
    add(BPF_JMP);
  }
  void jump_if(Register left, unsigned test, int right, Label& label) {
    label.push_back(code_.size());
    add(BPF_JMP | test | BPF_K, left, r0, 0, right);
  }
  void jump_if(Register left, unsigned test, Register right, Label& label) {
    label.push_back(code_.size());
    add(BPF_JMP | test | BPF_X, left, right);
  }
  void place(const Label& label) {
    for (const std::size_t jump : label) {
      code_[jump].off = static_cast<std::int16_t>(code_.size() - jump - 1);
    }
  }
  void exit_with(int result) {
    set(r0, result);
    add(BPF_JMP | BPF_EXIT);
  }

  [[nodiscard]] const std::vector<bpf_insn>& code() const noexcept { return code_; }

 private:
  void add(unsigned operation, Register to = r0, Register from = r0, int offset = 0,
           int value = 0) {
    bpf_insn& instruction = code_.emplace_back();
    instruction.code = static_cast<std::uint8_t>(operation);
    instruction.dst_reg = to & 0xfU;
    instruction.src_reg = from & 0xfU;
    instruction.off = static_cast<std::int16_t>(offset);
    instruction.imm = value;
  }

  std::vector<bpf_insn> code_;
};

}  // namespace tapeline::feeds::bpf
