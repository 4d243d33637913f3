// Parses, generates code and links through ORC.
#include "jit/cpu/llvm.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <mutex>
#include <stdexcept>

#include "runtime/plan/callbacks.h"

namespace weft::jit {
namespace {

constexpr const char* kTriple = "x86_64-unknown-linux-gnu";

void require_success(llvm::Error error) {
  if (error) throw std::runtime_error("cannot load a generated kernel: " + llvm::toString(std::move(error)));
}

template <typename T>
T value_of(llvm::Expected<T> expected) {
  require_success(expected.takeError());
  return std::move(*expected);
}

void initialize_target() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  // The emitter's addresses are already a base and an index, so these passes would only take time.
  const std::array options{"weft", "-disable-lsr", "-disable-mergeicmps", "-disable-partial-libcall-inlining"};
  llvm::cl::ParseCommandLineOptions(options.size(), options.data());
}

std::unique_ptr<llvm::TargetMachine> make_machine(runtime::VectorLevel level) {
  static std::once_flag initialized;
  std::call_once(initialized, initialize_target);
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(kTriple, error);
  if (target == nullptr) throw std::runtime_error(error);
  const char* cpu = level == runtime::VectorLevel::Avx512 ? "x86-64-v4" : "x86-64-v3";
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(kTriple, cpu, features_of(level), llvm::TargetOptions(),
                                                                          llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

llvm::TargetMachine& machine_for(runtime::VectorLevel level) {
  thread_local std::array<std::unique_ptr<llvm::TargetMachine>, 2> machines;
  std::unique_ptr<llvm::TargetMachine>& machine = machines.at(static_cast<size_t>(level));
  if (!machine) machine = make_machine(level);
  return *machine;
}

void promote_variables(llvm::Function& function) {
  std::vector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable != nullptr && llvm::isAllocaPromotable(variable)) variables.push_back(variable);
  }
  llvm::DominatorTree tree(function);
  llvm::PromoteMemToReg(variables, tree);
}

std::unique_ptr<llvm::Module> parse(const std::string& text, llvm::LLVMContext& context) {
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(text, diagnostic, context);
  std::string fault;
  llvm::raw_string_ostream stream(fault);
  if (!module) diagnostic.print("kernel", stream);
  if (!module || llvm::verifyModule(*module, &stream)) throw std::logic_error("a generated kernel is invalid: " + fault);
  return module;
}

class Linker {
 public:
  Linker()
      : session_(value_of(llvm::orc::SelfExecutorProcessControl::Create())),
        layer_(session_),
        library_(session_.createBareJITDylib("kernels")) {
    const llvm::orc::ExecutorSymbolDef callback(llvm::orc::ExecutorAddr::fromPtr(&runtime::plan::weft_apply_function),
                                                llvm::JITSymbolFlags::Exported | llvm::JITSymbolFlags::Callable);
    require_success(
        library_.define(llvm::orc::absoluteSymbols({{session_.intern(runtime::plan::kApplyFunctionName), callback}})));
  }

  runtime::plan::KernelFunction load(std::string_view object, const std::string& name) {
    require_success(layer_.add(library_, llvm::MemoryBuffer::getMemBufferCopy(object, name)));
    return value_of(session_.lookup({&library_}, name)).getAddress().toPtr<runtime::plan::KernelFunction>();
  }

 private:
  llvm::orc::ExecutionSession session_;
  llvm::orc::ObjectLinkingLayer layer_;
  llvm::orc::JITDylib& library_;
};

}  // namespace

std::string_view llvm_version() { return LLVM_VERSION_STRING; }

std::string compile_to_object(const std::string& text, const std::string& name, runtime::VectorLevel level) {
  llvm::TargetMachine& machine = machine_for(level);
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = parse(text, context);
  module->setTargetTriple(kTriple);
  module->setDataLayout(machine.createDataLayout());
  llvm::Function& function = *module->getFunction("kernel");
  function.setName(name);
  function.addFnAttr("prefer-vector-width", std::to_string(8 * vector_bytes(level)));
  promote_variables(function);

  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile)) {
    throw std::runtime_error("LLVM cannot write object files for this machine");
  }
  passes.run(*module);
  return std::string(object);
}

runtime::plan::KernelFunction load_object(std::string_view object, const std::string& name) {
  // Never destroyed, since kernels may run until the process ends.
  static auto* const linker = new Linker;
  return linker->load(object, name);
}

}  // namespace weft::jit
