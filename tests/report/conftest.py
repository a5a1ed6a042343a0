from chromium import browser, page  # noqa: F401
