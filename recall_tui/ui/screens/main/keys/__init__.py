"""The main screen's actions, one feature to a file. The method `action_<id>` does the action with that id."""
