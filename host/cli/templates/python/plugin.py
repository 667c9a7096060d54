from urllib.parse import quote

from hermes_plugin import Context


def register(ctx: Context) -> None:
    def stars(args: dict[str, str]) -> dict[str, int]:
        url = f"{ctx.get_config('api_url')}/repos/{quote(args['owner'], '')}/{quote(args['repo'], '')}"
        return {"stars": ctx.http.get(url).raise_for_status().json()["stargazers_count"]}

    ctx.register_tool("TOOL_NAME", stars)
