#include "oracle/command/named_files.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "oracle/reproduction.h"
#include "support/files.h"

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
    Tool tool({{*CommandLine::parse(words)}});
    std::string first = tool.run(ir::Words{1})->output();
    EXPECT_EQ(tool.run(ir::Words{1})->output(), first);
    const std::string script = scripted_reproduction(tool.settings(), "/dev/null", {});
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
  EXPECT_EQ(find_named_files({*CommandLine::parse({"ls", "./big", "big"})}).shared_folders,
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

TEST_F(NamedFilesTest, TheCandidateNeverHidesAFileOfTheUsers) {
  write("shader.spv", "theirs");
  EXPECT_EQ(printed_by({"sh", "-c", "cat shader.spv"}), "theirs");
}

}  // namespace
}  // namespace spvshrink::oracle
