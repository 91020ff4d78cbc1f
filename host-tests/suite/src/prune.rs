//! Drops the functions and globals that no kernel reaches, as a linker would. Unoptimised LTO
//! keeps all of `core`: megabytes of PTX that the driver would have to compile.

use std::collections::HashMap;

/// Keeps the kernels whose names are `wanted`, and all that they reach.
pub fn reachable(ptx: &str, wanted: impl Fn(&str) -> bool) -> String {
    let items = top_level_items(ptx);
    let mut unreached = HashMap::<_, Vec<_>>::new();
    let mut pending = Vec::new();
    for (index, item) in items.iter().enumerate() {
        if let Some(name) = declared_name(item, &[".func", ".global"]) {
            unreached.entry(name).or_default().push(index);
        } else if declared_name(item, &[".entry"]).is_none_or(&wanted) {
            pending.push(index);
        }
    }
    let mut kept = Vec::new();
    while let Some(index) = pending.pop() {
        kept.push(index);
        pending.extend(
            words(items[index])
                .filter_map(|word| unreached.remove(word))
                .flatten(),
        );
    }
    kept.sort_unstable();
    kept.into_iter().map(|index| items[index]).collect()
}

fn top_level_items(ptx: &str) -> Vec<&str> {
    let (mut items, mut start, mut end, mut depth) = (Vec::new(), 0, 0, 0);
    for line in ptx.split_inclusive('\n') {
        end += line.len();
        let code = line.split_once("//").map_or(line, |(code, _)| code).trim();
        depth = depth + code.matches('{').count() - code.matches('}').count();
        if depth == 0 && (code.ends_with([';', '}']) || code.starts_with(".address_size")) {
            items.push(&ptx[start..end]);
            start = end;
        }
    }
    items.push(&ptx[start..]);
    items
}

/// The name that an item declares, if it is of one of these kinds.
fn declared_name<'a>(item: &'a str, kinds: &[&str]) -> Option<&'a str> {
    let first_line = item.lines().find(|line| line.starts_with('.'))?;
    let mut words = words(first_line).skip_while(|word| !kinds.contains(word));
    words.find(|word| {
        !word.starts_with(|c: char| c == '.' || c.is_ascii_digit()) && *word != "func_retval0"
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_$.".contains(c));
    words.filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_what_a_kernel_reaches() {
        let head = ".version 7.0\n.address_size 64\n.shared .b8 scratch[4];\n";
        let used =
            ".func (.param .b32 func_retval0) used\n()\n;\n.global .align 1 .b8 text[1] = {0};\n";
        let unused = ".func unused()\n{\n\tcall used;\n}\n.global .b8 other[1];\n";
        let bodies = ".func (.param .b32 func_retval0) used()\n{\n\tmov.b64 %rd1, text;\n}\n\
            .visible .entry kernel()\n{\n\t{\n\tcall used;\n\t}\n}\n";
        let ptx = [head, used, unused, bodies].concat();
        assert_eq!(
            reachable(&ptx, |name| name == "kernel"),
            [head, used, bodies].concat()
        );
        assert_eq!(reachable(&ptx, |_| false), head);
    }
}
