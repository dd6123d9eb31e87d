#include "oracle/signature/unwind.h"

#ifdef SPVSHRINK_HAVE_LIBDW

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <cstring>
#include <memory>

#include "support/foreign_text.h"

namespace spvshrink::oracle {
namespace {

// Separate debug files are slow to read, may be fetched from a server, and would make signatures differ by machine.
int find_no_debug_file(Dwfl_Module* /*module*/, void** /*user*/, const char* /*name*/, Dwarf_Addr /*base*/,
                       const char* /*file*/, const char* /*link*/, GElf_Word /*checksum*/, char** /*found*/) {
  return -1;
}

constexpr Dwfl_Callbacks kModuleFinders = {.find_elf = dwfl_linux_proc_find_elf, .find_debuginfo = find_no_debug_file};

struct StackWalk {
  size_t most_frames;
  std::vector<Dwarf_Addr> addresses;
};

int note_frame(Dwfl_Frame* frame, void* data) {
  auto& walk = *static_cast<StackWalk*>(data);
  Dwarf_Addr address = 0;
  bool exact = false;
  if (!dwfl_frame_pc(frame, &address, &exact)) return DWARF_CB_ABORT;
  // A return address may lie just past the function that made the call.
  walk.addresses.push_back(exact ? address : address - 1);
  return walk.addresses.size() < walk.most_frames ? DWARF_CB_OK : DWARF_CB_ABORT;
}

// Searches an .eh_frame_hdr, which lists the functions in order: after 12 bytes, pairs of 32-bit offsets from itself.
GElf_Addr search_function_table(std::string_view table, GElf_Addr table_address, GElf_Addr address) {
  constexpr size_t kHeaderBytes = 12;
  constexpr size_t kEntryBytes = 8;
  constexpr char kUsualFormat[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                   DW_EH_PE_datarel | DW_EH_PE_sdata4, 0};
  if (table.size() < kHeaderBytes || !table.starts_with(kUsualFormat)) return address;
  GElf_Addr found = address;
  for (size_t low = 0, high = (table.size() - kHeaderBytes) / kEntryBytes; low < high;) {
    const size_t middle = low + (high - low) / 2;
    int32_t offset = 0;
    std::memcpy(&offset, table.data() + kHeaderBytes + middle * kEntryBytes, sizeof offset);
    const GElf_Addr start = table_address + static_cast<GElf_Addr>(offset);
    if (start <= address) {
      found = start;
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return found;
}

// Even a stripped file tells where its functions start, so it gives frames of the same grain as one with symbols.
GElf_Addr function_start(Elf* elf, GElf_Addr address) {
  size_t size = 0;
  const char* bytes = elf_rawfile(elf, &size);
  GElf_Phdr segment;
  for (int next = 0; bytes != nullptr && gelf_getphdr(elf, next, &segment) != nullptr; ++next)
    if (segment.p_type == PT_GNU_EH_FRAME && segment.p_offset <= size)
      return search_function_table(std::string_view(bytes, size).substr(segment.p_offset, segment.p_filesz),
                                   segment.p_vaddr, address);
  return address;
}

std::string demangled(const char* symbol) {
  if (!std::string_view(symbol).starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

Frame describe_frame(Dwfl_Module* module, const char* path, Dwarf_Addr address) {
  GElf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(module, &bias);
  if (elf == nullptr) return {};
  Frame frame{.module = std::string(last_part(path, '/')),
              .offset = fmt::format("{:#x}", function_start(elf, address - bias))};
  GElf_Off within = 0;
  GElf_Sym symbol;
  const char* name = dwfl_module_addrinfo(module, address, &within, &symbol, nullptr, nullptr, nullptr);
  if (name != nullptr && within < symbol.st_size) frame.function = demangled(name);
  const unsigned char* build_id = nullptr;
  GElf_Addr note_address = 0;
  const int length = frame.function.empty() ? dwfl_module_build_id(module, &build_id, &note_address) : 0;
  for (int at = 0; at < length; ++at) frame.build_id += fmt::format("{:02x}", build_id[at]);
  return frame;
}

}  // namespace

bool can_unwind() { return true; }

std::vector<Frame> Unwinder::unwind(pid_t thread, size_t most_frames) {
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> session(dwfl_begin(&kModuleFinders), dwfl_end);
  if (!session || dwfl_linux_proc_report(session.get(), thread) != 0 ||
      dwfl_report_end(session.get(), nullptr, nullptr) != 0 || dwfl_linux_proc_attach(session.get(), thread, true) != 0)
    return {};
  StackWalk walk{most_frames};
  dwfl_getthread_frames(session.get(), thread, note_frame, &walk);

  std::vector<Frame> frames;
  const std::lock_guard lock(mutex_);
  for (const Dwarf_Addr address : walk.addresses) {
    Dwfl_Module* module = dwfl_addrmodule(session.get(), address);
    if (module == nullptr) continue;  // Such as a just-in-time compiler's code, whose address says nothing.
    Dwarf_Addr start = 0;
    const char* path = dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
    const auto [entry, is_new] = described_.try_emplace({path, address - start});
    if (is_new) entry->second = describe_frame(module, path, address);
    frames.push_back(entry->second);
  }
  return frames;
}

}  // namespace spvshrink::oracle

#else

namespace spvshrink::oracle {

bool can_unwind() { return false; }

std::vector<Frame> Unwinder::unwind(pid_t /*thread*/, size_t /*most_frames*/) { return {}; }

}  // namespace spvshrink::oracle

#endif
