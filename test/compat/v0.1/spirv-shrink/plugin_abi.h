/* The boundary between spirv-shrink and a plugin, in C. <spirv-shrink/plugin.h> wraps it for C++.
 *
 * A plugin is a shared library that defines the two functions at the end of this file. It links to nothing of ours.
 * Its callbacks may run on several threads at once, and must give the same answers for the same module. */
#ifndef SPIRV_SHRINK_PLUGIN_ABI_H
#define SPIRV_SHRINK_PLUGIN_ABI_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Goes up whenever this file gains anything. */
#define SPVSHRINK_PLUGIN_ABI_VERSION 1U

/* Stands for one running callback, on its own thread, until it returns. */
typedef uint64_t spvshrink_call;

/* An instruction's position in the module, from 0. */
typedef uint32_t spvshrink_index;
#define SPVSHRINK_NO_INSTRUCTION 0xFFFFFFFFU

/* One word after an instruction's type and result. A string or a 64-bit literal is several operands. */
typedef struct spvshrink_operand {
  uint32_t word;
  uint32_t is_id;
} spvshrink_operand;

/* Owned by the host, and valid until the callback asks for another list or returns. */
typedef struct spvshrink_list {
  const spvshrink_index* items;
  uint32_t count;
} spvshrink_list;

/* For `add_finder`: only the validator can tell whether an edit applies, so an invalid result is no error. */
#define SPVSHRINK_FINDER_ASKS_VALIDATOR 1U

/* For `slice`. With neither, it gives what the roots depend on through values, memory, calls and control. */
#define SPVSHRINK_SLICE_DEPENDENTS 1U
#define SPVSHRINK_SLICE_WITHOUT_CONTROL 2U

typedef struct spvshrink_host spvshrink_host;

/* Looks at the module and calls `offer` for each way to make it smaller. */
typedef void (*spvshrink_find)(void* data, const spvshrink_host* host, spvshrink_call call);
/* Makes the edit for one offer. Any subset of the offers may be applied to one candidate, which must be valid. */
typedef void (*spvshrink_apply)(void* data, const spvshrink_host* host, spvshrink_call call, spvshrink_index subject,
                                uint32_t variant);
/* Edits the module without changing its meaning. `value` is what follows "=" in the flag, or null. */
typedef void (*spvshrink_pass)(void* data, const spvshrink_host* host, spvshrink_call call, const char* value);

/* A function that is given a stale call, an index out of range or a null pointer, or that is used in the wrong kind of
 * callback, does nothing and returns zero. The run then ends with an error that names the plugin and the function. */
struct spvshrink_host {
  /* In any callback: ends the run with this error, once the callback has returned. */
  void (*fail)(spvshrink_call call, const char* message);

  /* While registering. Names consist of a-z, 0-9 and "-". Strings are copied; `data` is handed to the callbacks.
   * `value_syntax` is for help, such as "=N" or "[=N]"; if it is null or empty, the pass takes no value. */
  void (*add_finder)(spvshrink_call call, const char* name, const char* summary, uint32_t flags, spvshrink_find find,
                     spvshrink_apply apply, void* data);
  void (*add_pass)(spvshrink_call call, const char* name, const char* value_syntax, const char* summary,
                   spvshrink_pass run, void* data);

  /* Reading. These always describe the module as it was before any edit. An absent type or result is 0. */
  uint32_t (*instruction_count)(spvshrink_call call);
  uint32_t (*opcode)(spvshrink_call call, spvshrink_index index);
  uint32_t (*type_id)(spvshrink_call call, spvshrink_index index);
  uint32_t (*result_id)(spvshrink_call call, spvshrink_index index);
  uint32_t (*operand_count)(spvshrink_call call, spvshrink_index index);
  spvshrink_operand (*operand)(spvshrink_call call, spvshrink_index index, uint32_t number);
  /* The instruction that defines an id, and the OpLabel and OpFunction around one; or SPVSHRINK_NO_INSTRUCTION. */
  spvshrink_index (*definition)(spvshrink_call call, uint32_t id);
  spvshrink_index (*block_of)(spvshrink_call call, spvshrink_index index);
  spvshrink_index (*function_of)(spvshrink_call call, spvshrink_index index);
  /* The instructions that refer to an id, names and decorations included, each once and in module order. */
  spvshrink_list (*users)(spvshrink_call call, uint32_t id);
  /* Whether both are in reachable blocks of one function, and every path to `second` goes through `first`. */
  uint32_t (*dominates)(spvshrink_call call, spvshrink_index first, spvshrink_index second);
  /* The roots and all that they depend on, in module order. It takes time in proportion to the module. */
  spvshrink_list (*slice)(spvshrink_call call, const spvshrink_index* roots, uint32_t count, uint32_t flags);

  /* In `find`. `variant` tells offers at one subject apart; `gain` is about how many instructions it removes. */
  void (*offer)(spvshrink_call call, spvshrink_index subject, uint32_t variant, uint32_t gain);

  /* Editing, in `apply` and in a pass. Names and decorations go with the id that they describe. */
  uint32_t (*fresh_id)(spvshrink_call call);
  void (*remove)(spvshrink_call call, spvshrink_index index);
  void (*replace)(spvshrink_call call, spvshrink_index index, uint32_t opcode, uint32_t type_id, uint32_t result_id,
                  const spvshrink_operand* operands, uint32_t count);
  /* `index` may be the instruction count, to append. */
  void (*insert_before)(spvshrink_call call, spvshrink_index index, uint32_t opcode, uint32_t type_id,
                        uint32_t result_id, const spvshrink_operand* operands, uint32_t count);
  void (*replace_uses)(spvshrink_call call, uint32_t from_id, uint32_t to_id);
  /* The id of a type, constant or undef like this one, which is added if the module has none. */
  uint32_t (*declare)(spvshrink_call call, uint32_t opcode, uint32_t type_id, const spvshrink_operand* operands,
                      uint32_t count);

  /* In `apply`. `claim` is true for a candidate's first caller only: offers that exclude each other claim the same
   * instruction. After changing branches, ask for blocks, phis and uses to be repaired. */
  uint32_t (*claim)(spvshrink_call call, spvshrink_index index);
  void (*repair_control_flow)(spvshrink_call call);

  /* In a pass: a line for --explain. */
  void (*explain)(spvshrink_call call, const char* line);
};

/* Returns SPVSHRINK_PLUGIN_ABI_VERSION. */
__attribute__((visibility("default"))) uint32_t spvshrink_plugin_abi_version(void);
/* Calls `add_finder` and `add_pass`. A process may call it more than once. */
__attribute__((visibility("default"))) void spvshrink_plugin_register(const spvshrink_host* host, spvshrink_call call);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
