from user_folder import folder, views, write  # noqa: F401
