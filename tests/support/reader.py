from duract.tools.action import CallContext


class Reader:
    """One run's use of a `search` and `lookup` pair."""

    def __init__(self, tools):
        self.tools = tools
        self.context = CallContext()

    def search(self, query):
        return self.tools[0](query, self.context)

    def lookup(self, keyword):
        return self.tools[1](keyword, self.context)

    def opens(self, query):
        """The title of the page that the search opens, if any."""
        self.context.sources.clear()
        self.search(query)
        return self.context.sources[0]["title"] if self.context.sources else None
