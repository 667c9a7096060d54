//! Seeded property tests of reading.

use cooldown::read;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

const INSTALLS: &[(&[&str], &str)] = &[
    (&["pip", "install", "-U", "Wanted_One>=1,<2"], "wanted-one>=1,<2"),
    (&["python3", "-m", "pip", "-q", "install", "wanted[x]"], "wanted"),
    (&["uv", "run", "--with", "wanted==1", "x.py"], "wanted==1"),
    (&["poetry", "add", "-G", "dev", "wanted@^2"], "wanted@^2"),
    (&["npm", "i", "-w", "web", "@s/wanted@>=1 <3"], "@s/wanted@>=1 <3"),
    (&["npx", "-y", "wanted@next", "argument"], "wanted@next"),
    (&["yarn", "create", "wanted"], "create-wanted"),
    (&["corepack", "pnpm", "add", "wanted"], "wanted"),
    (&["pixi", "add", "-f", "dev", "wanted", "--pypi"], "wanted"),
    (&["node", "-e", "child_process.execSync(`npm i ${'wanted'}`)"], "wanted"),
];

const PREFIXES: &[&str] = &[
    "sudo -u me",
    "env A=1",
    "nice -n 5",
    "nohup",
    "timeout -k 1 9",
    "command",
    "uv run -q",
    "poetry run",
    "xargs -n 1 <<< ''",
];

/// `@` is the script as it is, `%` the script as one quoted word, and `^` a heredoc tag.
const WRAPPERS: &[&str] = &[
    "(\n@\n)",
    "{\n@\n} 2>&1 | tail",
    "cd x &&\n@",
    "echo 'pip install decoy' # npm i decoy\n@\nwait",
    "cat <<'^' > notes\nnpm i decoy ' ( \"\n^\n@",
    "if test -f x; then :; else\n@\nfi",
    "for d in a b; do\n@\ndone",
    "until\n@\ndo :; done &",
    "case $x in a) ;; *)\n@\n;; esac",
    "f() {\n@\n}; f",
    "x=$(\n@\n)",
    "echo \"it's $(\n@\n)\"",
    "cat <(\n@\n)",
    "bash -lc %",
    "eval %",
    "sudo sh <<< %",
    "printf '%s' % | sh",
    "bash <<'^'\n@\n^",
];

fn quote(text: &str, style: u8) -> String {
    let escape = |special: &dyn Fn(char) -> bool| -> String {
        text.chars().flat_map(|c| special(c).then_some('\\').into_iter().chain([c])).collect()
    };
    match style % 4 {
        0 => format!("'{}'", text.replace('\'', r"'\''")),
        1 => format!("\"{}\"", escape(&|c| "\"\\$`".contains(c))),
        2 => escape(&|c| !c.is_ascii_alphanumeric() && c != '\n').replace('\n', "'\n'"),
        _ => format!("$'{}'", escape(&|c| "'\\".contains(c))),
    }
}

const FRAGMENTS: &[&str] = &[
    " ",
    " ",
    "\n",
    "\t",
    "\r",
    ";",
    ";;",
    "&",
    "|",
    "(",
    ")",
    "((",
    "))",
    "{",
    "}",
    "[",
    "]",
    "[[",
    "]]",
    "<",
    ">",
    "<<",
    "<<-",
    "<<<",
    "'",
    "\"",
    "`",
    "\\",
    "\\\n",
    "$",
    "$(",
    "${",
    "$'",
    "#",
    "=",
    "+=",
    "!",
    ",",
    "@",
    "%",
    "%s",
    "-",
    "--",
    "\u{1}",
    "\0",
    "é",
    "💥",
    "a",
    "0",
    "4294967296",
    "EOF",
    " if ",
    " then ",
    " fi ",
    " for ",
    " in ",
    " do ",
    " done ",
    " case ",
    " esac ",
    " function ",
    " coproc ",
    " time ",
    " pip install ",
    " npm i ",
    " npx ",
    " uvx --with ",
    " poetry add ",
    " npm init ",
    " bash -c ",
    " eval ",
    " xargs -I",
    " printf ",
    " cat ",
    " python -c ",
    " corepack ",
    " deno ",
    "exec(",
    "/",
    "/*",
    "...",
    "os.system(",
    ".join(",
    ".format(",
    "f\"",
    "'''",
    "\\x",
    "\\u",
];

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_install_is_found_however_it_is_wrapped_quoted_and_chained(
        (words, expected) in select(INSTALLS),
        styles in any::<[u8; 8]>(),
        prefixes in prop::collection::vec(select(PREFIXES), 0..3),
        wrappers in prop::collection::vec((select(WRAPPERS), any::<u8>()), 0..5),
    ) {
        let words = words.iter().zip(styles).map(|(word, style)| quote(word, style));
        let mut script = prefixes.iter().map(|prefix| prefix.to_string()).chain(words).collect::<Vec<_>>().join(" ");
        for (level, (wrapper, style)) in wrappers.into_iter().enumerate() {
            let wrapper = wrapper.replace('^', &format!("END{level}"));
            script = match wrapper.split_once('@') {
                Some((before, after)) => format!("{before}{script}{after}"),
                None => wrapper.replace(" %", &format!(" {}", quote(&script, style))),
            };
        }
        let reading = read::shell(&script);
        let found: Vec<String> = reading.packages.iter().map(|package| package.typed()).collect();
        prop_assert_eq!((found, reading.unreadable), (vec![expected.to_owned()], None), "{}", script);
    }

    #[test]
    fn scraps_of_syntax_never_panic(scraps in prop::collection::vec(select(FRAGMENTS), 0..30)) {
        let text = format!("{} pip", scraps.concat());
        read::shell(&format!("node -e {}", quote(&format!("child_process; {text}"), 0)));
        read::shell(&text);
        read::python(&text);
    }

    #[test]
    fn arbitrary_bytes_never_panic(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        let text = format!("pip install {}", String::from_utf8_lossy(&bytes));
        read::shell(&text);
        read::python(&text);
    }
}
