// The imports and exports are those of .hermes-wasm/wit/, in camelCase.
import { get as setting } from "hermes:plugin/settings@0.1.0";

export const tools = {
  async call(_tool, args) {
    const { owner, repo } = JSON.parse(args);
    const api = JSON.parse(setting("api_url"));
    const response = await fetch(`${api}/repos/${encodeURIComponent(owner)}/${encodeURIComponent(repo)}`);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const stars = (await response.json()).stargazers_count;
    return [{ tag: "text", val: JSON.stringify({ stars }) }];
  },
};
