"""The commands follow the language. JSON and exit codes do not."""

import re

from recall_tui.cli.main import COMMANDS
from tests.support.shell import Shell


def test_text_follows_the_locale_and_json_does_not(offline, workspace):
    chinese = Shell(offline.home, workspace, LC_ALL="zh_CN.UTF-8")
    (workspace / "{a} keep.txt").write_text("one")
    assert "精确" in chinese.run("snapshot", "--name", "start").out
    (workspace / "{a} keep.txt").write_text("two")
    assert chinese.run("preview", "start").out.startswith("修改    {a} keep.txt")
    assert (
        "加上 `--yes` 即可继续。"
        in chinese.run("recall", "start", "--scope", "files", "--outside", "revert", code=3).err
    )
    assert "缺少必需的参数：TARGET" in chinese.run("recall", code=2).err
    assert "未安装。请运行" in chinese.run("doctor", code=1).out
    for words in (["preview", "start"], ["doctor"], ["store", "verify"], ["snapshots"]):
        ours, english = (shell.run(*words, "--json", code=None) for shell in (chinese, offline))
        assert (ours.returncode, ours.out) == (english.returncode, english.out)
    assert "如需逆转" in chinese.run("recall", "start", "--scope", "files", "--outside", "revert", "--yes").out
    assert re.search("撤回 +完成 +1 个文件", chinese.run("history").out)


def test_the_setting_outranks_the_locale_and_help_writes_nothing(offline, workspace):
    offline.home.config.parent.mkdir(parents=True)
    offline.home.config.write_text('language = "zh"')
    listed = offline.run("--help").out
    assert "用法" in listed
    assert [summary for summary in COMMANDS.values() if summary[:24] in listed] == []
    assert "不询问" in offline.run("recall", "--help").out
    offline.home.config.write_text('language = "en"')
    assert "do not ask" in Shell(offline.home, workspace, LC_ALL="zh_CN.UTF-8").run("recall", "--help").out
    assert list(offline.home.config.parent.iterdir()) == [offline.home.config]
