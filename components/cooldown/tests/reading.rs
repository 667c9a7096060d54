//! What commands are read as. Each case is a command, then `name spec`, `~indirect` and `?unchecked` items.

use std::collections::BTreeSet;

use cooldown::limits::Unreadable;
use cooldown::read::{self, Reading};
use serde_json::{Value, json};

fn summary(reading: &Reading) -> String {
    let packages = reading.packages.iter().map(|p| format!("{}{}", if p.indirect { "~" } else { "" }, p.typed()));
    let unchecked = reading.unchecked.iter().map(|item| format!("?{item}"));
    let unreadable = reading.unreadable.map(|_| "UNREADABLE".to_owned());
    packages.chain(unchecked).chain(unreadable).collect::<Vec<_>>().join(" ")
}

/// Cases are lines of `COMMAND ⇒ SUMMARY`, in which `⏎` is a line break.
fn check(read: fn(&str) -> Reading, cases: &str) {
    let wrong: Vec<String> = (cases.lines().filter(|line| !line.is_empty() && !line.starts_with("##")))
        .filter_map(|line| {
            let (command, expected) = line.split_once(" ⇒").expect(line);
            let found = summary(&read(&command.replace('⏎', "\n")));
            (found != expected.trim()).then(|| format!("{line}\n    but: {found}"))
        })
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn model_labelled_commands_give_their_packages_and_unchecked_items() {
    let cases = include_str!("../../../fixtures/data/install-commands.jsonl");
    let set = |list: &Value| list.as_array().unwrap().iter().map(Value::to_string).collect::<BTreeSet<_>>();
    assert_eq!(cases.lines().count(), 110);
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let reading = read::shell(case["command"].as_str().unwrap());
        let packages =
            reading.packages.iter().map(|p| json!({"ecosystem": p.ecosystem(), "name": p.name, "spec": p.spec}));
        assert_eq!(set(&packages.collect()), set(&case["packages"]), "{line}");
        assert_eq!(set(&json!(reading.unchecked)), set(&case["unchecked"]), "{line}");
        assert_eq!(reading.unreadable, None, "{line}");
    }
}

#[test]
fn installers_are_read_as_they_read_themselves() {
    check(read::shell, include_str!("cases/installers.txt"));
}

#[test]
fn shell_is_read_as_bash_reads_it() {
    check(read::shell, include_str!("cases/shell.txt"));
}

#[test]
fn python_scripts_give_the_installs_that_they_spell_out() {
    check(read::python, include_str!("cases/python.txt"));
}

#[test]
fn javascript_gives_the_installs_that_it_spells_out() {
    check(read::shell, include_str!("cases/javascript.txt"));
}

#[test]
fn model_labelled_everyday_commands_give_their_installs_and_nothing_else() {
    check(read::shell, include_str!("cases/agents.txt"));
}

#[test]
fn windows_line_ends_change_nothing() {
    let script = "cat > notes <<EOF\r\npip install no\r\nEOF\r\nif true; then\r\n  pip install a==1\r\nfi\r\n";
    assert_eq!(summary(&read::shell(script)), "a==1");
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let nestings = [
        ("( ", " )"),
        ("(", "; :)"),
        ("{ ", "; }"),
        ("echo $(", ")"),
        ("echo \"$(echo \")\"; ", ")\""),
        ("echo ${a:-", "}"),
        ("cat <(", ")"),
        ("if :; then echo fi; ", "; fi"),
        ("while :; do ", "; done"),
        ("for x do ", "; done"),
        ("case a in b) ;; esac|a) ", " ; esac"),
        ("f() { ", "; }"),
        ("function f { ", "; }"),
        ("coproc ", ""),
        ("sudo ", ""),
        ("eval ", ""),
    ];
    for (open, close) in nestings {
        let nest = |depth: usize| read::shell(&format!("{}pip install a{}", open.repeat(depth), close.repeat(depth)));
        assert_eq!(nest(1).unreadable, None, "{open}");
        assert!(matches!(nest(3000).unreadable, Some(Unreadable::TooDeep | Unreadable::TooLarge)), "{open}");
    }
}

#[test]
fn text_that_multiplies_is_refused() {
    let commands = [
        format!("{}pip install $a{}", "for a in 1 2 3 4 5 6 7 8 9; do ".repeat(12), "; done".repeat(12)),
        format!("pip install {}", "{a,b}".repeat(40)),
        format!("a=x; {} pip install $a", "a=$a$a; ".repeat(60)),
        format!("echo a > f; {} pip install -r f", "cat f f > f; ".repeat(60)),
        "echo 'pip install a; bash f; bash f' > f; bash f".to_owned(),
        format!("pip install {}", "a ".repeat(3 << 20)),
        format!("{} pip install a (", "case a in a) ".repeat(40)),
        format!("echo '{}' | cat {} | pip install a", "a".repeat(1 << 20), "- ".repeat(10_000)),
    ];
    for command in commands {
        assert!(read::shell(&command).unreadable.is_some(), "{command:.80}");
    }
    let doubling = format!("a = 'pip'\n{}os.system(a)", "a = a + a\n".repeat(60));
    assert_eq!(read::python(&doubling).unreadable, Some(Unreadable::TooLarge));
}

#[test]
fn large_data_and_long_scripts_are_within_the_limits() {
    let heredoc =
        format!("cat > a.sh <<EOF\n{}EOF\npip install a", "echo \"$HOME\" $(date) pip install b\n".repeat(3000));
    assert_eq!(summary(&read::shell(&heredoc)), "a");
    let script = "if test -f x; then for a in b c; do (echo waiting for $a); done; fi\n".repeat(1000) + "npm i a";
    assert_eq!(summary(&read::shell(&script)), "a");
}
