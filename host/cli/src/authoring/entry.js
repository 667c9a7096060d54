// Hands the host what a plugin throws. The generated bindings would trap on an Error, and lose its message.
import * as plugin from "../plugin.js";

function reporting(name) {
  const functions = plugin[name];
  if (!functions) throw new Error(`manifest.toml needs plugin.js to have \`export const ${name} = { … }\``);
  const wrap = (key) => async (...parameters) => {
    try {
      return await functions[key](...parameters);
    } catch (error) {
      if (!(error instanceof Error)) throw String(error);
      // An import's error has the host's own sentence as its payload.
      const summary = error.payload?.val ?? String(error);
      const frames = error.stack.split("\n").filter((frame) => frame && !/(entry|initializer)\.js/.test(frame));
      console.error([summary, ...frames].join("\n  at "));
      throw summary;
    }
  };
  return Object.fromEntries(Object.keys(functions).map((key) => [key, wrap(key)]));
}

