/* A plugin in plain C that misbehaves as the environment tells it to.
 *   UNRULY_FAULT    what its finder and pass do wrong; a fault that starts with "find" happens while finding
 *   UNRULY_FINDER, UNRULY_PASS    their names
 *   UNRULY_VERSION  the ABI version that it claims */
#include <spirv-shrink/plugin_abi.h>
#include <stdlib.h>
#include <string.h>

enum { kOpIMul = 132 };

static const char* setting(const char* name, const char* otherwise) {
  const char* value = getenv(name);
  return value != NULL ? value : otherwise;
}

static int fault_is(const char* fault) { return strcmp(setting("UNRULY_FAULT", ""), fault) == 0; }

static spvshrink_index product_in(const spvshrink_host* host, spvshrink_call call) {
  for (spvshrink_index index = 0; index < host->instruction_count(call); ++index)
    if (host->opcode(call, index) == kOpIMul) return index;
  return SPVSHRINK_NO_INSTRUCTION;
}

static void find(void* data, const spvshrink_host* host, spvshrink_call call) {
  const spvshrink_index product = product_in(host, call);
  (void)data;
  if (fault_is("find-edits")) host->remove(call, 0);
  if (fault_is("find-offers-nothing-real")) host->offer(call, SPVSHRINK_NO_INSTRUCTION, 0, 1);
  if (product != SPVSHRINK_NO_INSTRUCTION) host->offer(call, product, 0, 1);
}

static void apply(void* data, const spvshrink_host* host, spvshrink_call call, spvshrink_index product,
                  uint32_t variant) {
  (void)data, (void)variant;
  if (fault_is("invalid")) host->remove(call, product);
  if (fault_is("unparsable")) host->replace(call, product, kOpIMul, 0, 0, NULL, 0);
  if (fault_is("index")) host->remove(call, 1000000);
  if (fault_is("operand")) host->operand(call, product, 2);
  if (fault_is("null")) host->replace(call, product, kOpIMul, 1, 1, NULL, 2);
  if (fault_is("stale")) host->opcode(call - 1, product);
  if (fault_is("registers")) host->add_finder(call, "late", "", 0, find, apply, NULL);
  if (fault_is("gives-up")) host->fail(call, "too\nhard");
}

static void pass(void* data, const spvshrink_host* host, spvshrink_call call, const char* value) {
  (void)value;
  apply(data, host, call, product_in(host, call), 0);
}

uint32_t spvshrink_plugin_abi_version(void) {
  const char* claimed = getenv("UNRULY_VERSION");
  return claimed != NULL ? (uint32_t)atoi(claimed) : SPVSHRINK_PLUGIN_ABI_VERSION;
}

void spvshrink_plugin_register(const spvshrink_host* host, spvshrink_call call) {
  const uint32_t flags = getenv("UNRULY_ASKS") != NULL ? SPVSHRINK_FINDER_ASKS_VALIDATOR : 0;
  if (fault_is("empty")) return;
  host->add_finder(call, setting("UNRULY_FINDER", "unruly"), "Misbehaves", flags, find, apply, NULL);
  host->add_pass(call, setting("UNRULY_PASS", "unruly"), NULL, "Misbehaves", fault_is("no-callback") ? NULL : pass,
                 NULL);
}
