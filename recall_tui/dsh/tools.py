"""What we know of DSH's own tools. The installer hands these lists to the bridge. Any other tool may write anywhere."""

# These change no file, so no step is recorded for them. Some wait for the user, whose edits must not count as theirs.
READ_ONLY = (
    *("read", "read_image", "glob", "grep", "web_search", "web_fetch", "skill", "job_list", "job_output"),
    *("ask_user_question", "exit_plan_mode", "todo_write", "get_goal", "create_goal", "update_goal"),
    *("list_agents", "wait_agent", "report", "schedule_list", "schedule_view"),
)
# Each of these writes one file, which DSH announces just before the write.
ONE_FILE = ("write", "edit", "str_replace_editor")
# These write nothing themselves. They set subagents to work, whose own steps are recorded.
DELEGATING = ("subagent", "subagent_fork", "send_message", "workflow", "ralph")
