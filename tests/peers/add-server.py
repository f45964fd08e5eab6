# The benchmark's peer: add(a, b) on FastMCP, over stdio, or with a port over HTTP.
import sys

from fastmcp import FastMCP

server = FastMCP("add")


@server.tool
async def add(a: float, b: float = 0) -> float:
    """Add two numbers."""
    return a + b


if len(sys.argv) > 1:
    server.run("http", host="127.0.0.1", port=int(sys.argv[1]), stateless_http=True,
               json_response=True, show_banner=False, log_level="warning")
else:
    server.run(show_banner=False, log_level="warning")
