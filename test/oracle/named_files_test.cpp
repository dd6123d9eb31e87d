#include "oracle/command/named_files.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "oracle/command/shared_paths.h"
#include "oracle/reproduction.h"
#include "support/files.h"
#include "support/paths.h"

namespace spvshrink::oracle {
namespace {

namespace fs = std::filesystem;

class NamedFilesTest : public testing::Test {
 protected:
  NamedFilesTest() {
    write(top_.file("our folder/t.txt"), "old");
    fs::current_path(top_.file("our folder"));
  }
  ~NamedFilesTest() override { fs::current_path(before_); }

  static void write(const std::string& path, std::string_view text) {
    fs::create_directories(fs::absolute(path).parent_path());
    ASSERT_TRUE(write_file(path, text));
  }

  // Which must be the same on a second run, and from the script that reproduces it.
  static std::string printed_by(const std::vector<std::string>& words) {
    const ir::Case shader(ir::Words{1});
    Tool tool({Runner({*CommandLine::parse(words)})});
    std::string first = tool.run(shader)->output();
    EXPECT_EQ(tool.run(shader)->output(), first);
    const std::string script = scripted_reproduction(tool.settings(), "/dev/null", shader);
    EXPECT_EQ(run_process({{"sh", "-c", script}, {}, "/"})->out, first) << script;
    return first;
  }

  const fs::path before_ = fs::current_path();
  const TempFolder top_ = *TempFolder::create();
};

TEST_F(NamedFilesTest, ANameIsOnePrivateFileHoweverItIsSpelled) {
  for (const std::string name :
       {"t.txt", "./t.txt", "'t.txt'", "\"./t.txt\"", "'../our folder/t.txt'", "../our\\ folder/t.txt"}) {
    EXPECT_EQ(printed_by({"sh", "-c", "cat " + name + "; printf new >" + name + "; cat t.txt"}), "oldnew") << name;
    EXPECT_EQ(*read_file("t.txt"), "old");
  }
}

TEST_F(NamedFilesTest, AnyFlagOrVariableMayNameAnOutput) {
  for (const char* flag : {"--emit=./t.txt", "-ot.txt", "@t.txt", "--files=a,t.txt"})
    EXPECT_EQ(printed_by({"sh", "-c", "cat t.*; printf new | tee t.*", flag}), "oldnew") << flag;
  EXPECT_EQ(printed_by({"LOG=t.txt", "sh", "-c", "cat $LOG; rm $LOG"}), "old");
  EXPECT_EQ(*read_file("t.txt"), "old");
}

TEST_F(NamedFilesTest, FoldersAreCopiedAndOutputsFindTheirs) {
  write("include/deep/a.h", "a");
  write("../beside/b", "b");
  EXPECT_EQ(printed_by({"sh", "-c", "cat $0/*/*; rm -r $0; ls ../beside/ >../beside/c; ls ../beside", "./include"}),
            "ab\nc\n");
  EXPECT_TRUE(path_exists("include/deep/a.h"));
  EXPECT_FALSE(path_exists("../beside/c"));
}

TEST_F(NamedFilesTest, AFolderTooLargeToCopyStaysInPlace) {
  for (int number = 0; number < 501; ++number) write("big/" + std::to_string(number), "x");
  EXPECT_EQ(scratch_layout_for({*CommandLine::parse({"ls", "./big", "big"})}).shared_folders,
            std::vector<std::string>{"./big"});
  EXPECT_EQ(printed_by({"sh", "-c", "cat \"$0\"/7", "./big"}), "x");
}

TEST_F(NamedFilesTest, ScriptsAndManifestsFindWhatLiesBesideThem) {
  write("tools/t.sh", "cat \"$(dirname \"$0\")\"/dat?");
  write("tools/data", "found");
  write("tools/manifest.json", R"({"path": "./data"})");
  EXPECT_EQ(printed_by({"sh", "tools/t.sh"}), "found");
  EXPECT_EQ(printed_by({"env sh tools/t.sh"}), "found");
  EXPECT_EQ(printed_by({"M=tools/manifest.json", "sh", "-c", "cat ${M%/*}/dat?"}), "found");
}

TEST_F(NamedFilesTest, AProgramThatTheCommandBuildsIsPrivate) {
  write("built.sh", "echo old");
  write("out/built.sh", "echo old");
  EXPECT_EQ(printed_by({"sh", "-c", "echo echo new >built.sh; sh ./built.sh"}), "new\n");
  EXPECT_EQ(printed_by({"sh", "-c", "cp t.txt built.sh; cat built.sh"}), "old");
  EXPECT_EQ(printed_by({"sh", "-c", "printf new | tee built.sh"}), "new");
  for (const char* flag : {"-o", "-Fo", "--out", "--output-file", "--emit"})
    EXPECT_EQ(printed_by({"sh", "-c", "printf new >$1; cat $1", flag, "built.sh"}), "new") << flag;
  EXPECT_EQ(printed_by({"sh", "-c", "printf new >$1/built.sh; cat $1/*", "--out-dir", "out"}), "new");
  EXPECT_EQ(*read_file("built.sh"), "echo old");
  EXPECT_EQ(*read_file("out/built.sh"), "echo old");
}

TEST_F(NamedFilesTest, NoPlaceOfAProgramsNameLetsARunWriteIt) {
  write("gen.sh", "echo old");
  write("gen.sh.map", "map");
  write("t.sh", "for each; do case $each in *gen.sh) printf new >$each; cat gen.sh;; esac; done");
  fs::copy_file("/bin/true", "a.out");
  for (const std::vector<std::string>& command : std::vector<std::vector<std::string>>{
           {"sh", "t.sh", "@@", "gen.sh"}, {"sh", "t.sh", "./gen.sh", "@@"}, {"sh t.sh gen.sh"}})
    EXPECT_EQ(printed_by(command), "new") << command[0];
  EXPECT_EQ(printed_by({"sh", "-c", "$1 && printf new >$1; cat $1", "@@", "./a.out"}), "new");
  EXPECT_EQ(printed_by({"sh", "-c", "printf new | tee $1.map", "@@", "gen.sh"}), "new");
  EXPECT_EQ(*read_file("gen.sh") + *read_file("gen.sh.map"), "echo oldmap");
  EXPECT_EQ(*read_file("a.out"), *read_file("/bin/true"));
}

TEST_F(NamedFilesTest, ACopiedProgramFindsWhatLiesAboveItAndBehindItsLink) {
  write("tools/bin/t.sh", "cat \"$(dirname \"$(readlink -f \"$0\")\")\"/../lib/dat?");
  write("tools/lib/data", "found");
  fs::create_symlink("tools/bin/t.sh", "link.sh");
  EXPECT_EQ(printed_by({"sh", "link.sh"}), "found");
}

TEST_F(NamedFilesTest, WhatIsReadIsWhatIsNamedListedOrStartedByAScript) {
  write("flags.rsp", "--rules rules.txt\r\n");
  write("t.sh", "echo >>log; cat t.txt; \"$(dirname $0)/helper.py\"");
  for (const char* name : {"rules.txt", "helper.py", "log", "old.spv", "said"}) write(name, "x");
  const auto ours = [](const std::set<std::string>& paths) {
    std::set<std::string> names;
    for (const std::string& path : paths)
      if (is_within(path, normal_path("."))) names.insert(fs::path(path).filename());
    return names;
  };
  const ReadFiles read = files_read_by({*CommandLine::parse({"sh t.sh -Oconfig=flags.rsp -o old.spv >said"})});
  EXPECT_EQ(ours(read.named), (std::set<std::string>{"flags.rsp", "helper.py", "rules.txt", "t.sh"}));
  EXPECT_EQ(ours(read.likely), std::set<std::string>{"t.txt"});
}

TEST_F(NamedFilesTest, WhatAScriptWritesBesideItselfIsTheRunsOwn) {
  write("tools/t.sh",
        "#!/bin/sh\ncd \"$(dirname \"$0\")\"; cat mid new deep/new 2>&-; printf x | tee mid new >deep/new; cat mid");
  write("tools/mid", "old");
  write("tools/deep/other", "");
  fs::permissions("tools/t.sh", fs::perms::owner_all);
  EXPECT_EQ(printed_by({"sh", "tools/t.sh"}), "oldx");
  EXPECT_EQ(printed_by({"tools/t.sh"}), "oldx");
  EXPECT_EQ(*read_file("tools/mid"), "old");
  EXPECT_FALSE(path_exists("tools/new") || path_exists("tools/deep/new"));
}

TEST_F(NamedFilesTest, SoIsWhatItWritesThereUnderANameThatItComputes) {
  write("tools/t.sh", "cd \"$(dirname \"$0\")\"; n=mi; cat ${n}d; printf x >${n}d; printf x >deep/${n}d");
  write("tools/mid", "old");
  write("tools/deep/mid", "deep");
  EXPECT_EQ(printed_by({"sh", "tools/t.sh"}), "old");
  EXPECT_EQ(*read_file("tools/mid") + *read_file("tools/deep/mid"), "olddeep");
}

TEST_F(NamedFilesTest, AnAbsolutePathThatMayBeWrittenIsSharedByAllRuns) {
  const std::string here = top_.file("out");
  write(here + "/old.spv", "");
  write(here + "/flags.txt", "");
  const auto shared_by = [](const std::string& text) { return path_shared_by_runs({*CommandLine::parse({text})}); };
  for (const std::string& text : {"cp @@ " + here + "/old.spv", "cat @@ >" + here + "/flags.txt",
                                  "cd " + here + "; true", "mkdir -p " + here + "/new/deep"}) {
    EXPECT_TRUE(shared_by(text)) << text;
    write("t.sh", text);
    EXPECT_TRUE(shared_by("sh t.sh")) << text;
  }
  write("t.sh", "W=" + here + "\ncp $1 $W/a.spv");
  EXPECT_EQ(shared_by("sh t.sh"), here);
  write("t.sh", "cp $1 $(dirname $0)/a.spv");
  EXPECT_TRUE(path_shared_by_runs({*CommandLine::parse({"sh", absolute_path("t.sh")})}));
  EXPECT_FALSE(shared_by("sh t.sh"));
  write("t.sh", "export PATH=" + here +
                    ":$PATH\n# t.sh /tmp/a.spv\nsed s/a/b/ /etc/passwd >/dev/null 2>/tmp/a.$$; mktemp /tmp/w.XXXXXX");
  EXPECT_FALSE(shared_by("sh t.sh -I" + here + " " + here + "/flags.txt"));
}

TEST_F(NamedFilesTest, NamesAfterACdAreThoseOfThatFolder) {
  write("t.sh", "printf top");
  write("sub/t.sh", "printf sub");
  EXPECT_EQ(printed_by({"cd sub && sh ./t.sh && sh ../t.sh"}), "subtop");
  for (int number = 0; number < 501; ++number) write("sub/" + std::to_string(number), "x");
  EXPECT_EQ(printed_by({"cd sub && sh ./t.sh && sh ../t.sh"}), "subtop");
  EXPECT_EQ(scratch_layout_for({*CommandLine::parse({"cd sub && true"})}).shared_folders,
            std::vector<std::string>{"sub"});
}

TEST_F(NamedFilesTest, TheCandidateNeverHidesAFileOfTheUsers) {
  write("shader.spv", "theirs");
  EXPECT_EQ(printed_by({"sh", "-c", "cat shader.spv"}), "theirs");
}

}  // namespace
}  // namespace spvshrink::oracle
