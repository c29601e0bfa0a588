// The assembler, for files of assembly and for `-save-temps`.

#include <clang/Options/Options.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCObjectWriter.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/ToolOutputFile.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "tools.hpp"

using namespace clang::options;
using namespace llvm;

static int fail(const Twine &message) {
    errs() << "error: " << message << '\n';
    return 1;
}

static void describe_debugging(MCContext &context, const opt::ArgList &flags) {
    unsigned version = 5;
    to_integer(flags.getLastArgValue(OPT_dwarf_version_EQ), version);
    context.setDwarfVersion(version);
    context.setCompilationDir(flags.getLastArgValue(OPT_fdebug_compilation_dir_EQ));
    context.setMainFileName(flags.getLastArgValue(OPT_main_file_name));
    context.setGenDwarfForAssembly(flags.hasArg(OPT_debug_info_kind_EQ));
}

// The parts are never freed, since the process ends with this job.
static bool assemble(const Target &target, const Triple &triple, const opt::ArgList &flags,
                     SourceMgr &sources, raw_pwrite_stream &output) {
    MCTargetOptions options;
    options.MCNoWarn = flags.hasArg(OPT_massembler_no_warn);
    options.MCFatalWarnings = flags.hasArg(OPT_massembler_fatal_warnings);
    const std::string features = join(flags.getAllArgValues(OPT_target_feature), ",");
    const StringRef processor = flags.getLastArgValue(OPT_target_cpu);
    const MCSubtargetInfo &chip = *target.createMCSubtargetInfo(triple, processor, features);
    const MCRegisterInfo &registers = *target.createMCRegInfo(triple);
    const MCInstrInfo &instructions = *target.createMCInstrInfo();
    const MCAsmInfo &syntax = *target.createMCAsmInfo(registers, triple, options);

    MCContext context(triple, &syntax, &registers, &chip, &sources, &options);
    const bool is_fixed = flags.getLastArgValue(OPT_mrelocation_model) == "static";
    context.setObjectFileInfo(target.createMCObjectFileInfo(context, !is_fixed));
    describe_debugging(context, flags);

    std::unique_ptr<MCAsmBackend> backend(target.createMCAsmBackend(chip, registers, options));
    std::unique_ptr<MCObjectWriter> writer = backend->createObjectWriter(output);
    std::unique_ptr<MCCodeEmitter> emitter(target.createMCCodeEmitter(instructions, context));
    MCStreamer &streamer = *target.createMCObjectStreamer(
        triple, context, std::move(backend), std::move(writer), std::move(emitter), chip);
    streamer.initSections(flags.hasArg(OPT_mno_exec_stack), chip);

    for (const std::string &definition : flags.getAllArgValues(OPT_defsym)) {
        const auto [name, text] = StringRef(definition).split('=');
        int64_t value = 0;
        to_integer(text, value);
        context.setSymbolValue(streamer, name, value);
    }
    MCAsmParser &parser = *createMCAsmParser(sources, context, streamer, syntax);
    parser.setTargetParser(*target.createMCAsmParser(chip, parser, instructions, options));
    return !parser.Run(false);
}

int run_assembler(Arguments arguments) {
    unsigned missing_index, missing_count;
    const opt::InputArgList flags = clang::getDriverOptTable().ParseArgs(
        arguments, missing_index, missing_count, opt::Visibility(CC1AsOption));

    const Triple triple(flags.getLastArgValue(OPT_triple));
    std::string reason;
    const Target *target = TargetRegistry::lookupTarget(triple, reason);
    if (!target || !target->hasMCAsmParser())
        return fail("there is no assembler for " + triple.str());

    const StringRef input = flags.getLastArgValue(OPT_INPUT, "-");
    auto text = MemoryBuffer::getFileOrSTDIN(input, true);
    if (!text)
        return fail(input + ": " + text.getError().message());
    SourceMgr sources(vfs::getRealFileSystem());
    sources.AddNewSourceBuffer(std::move(*text), {});
    sources.setIncludeDirs(flags.getAllArgValues(OPT_I));

    // The writer seeks, which a pipe would not allow.
    SmallVector<char, 0> object;
    raw_svector_ostream stream(object);
    if (!assemble(*target, triple, flags, sources, stream))
        return 1;
    Error error = writeToOutput(flags.getLastArgValue(OPT_o, "-"), [&](raw_ostream &file) {
        file << stream.str();
        return Error::success();
    });
    return error ? fail(toString(std::move(error))) : 0;
}
