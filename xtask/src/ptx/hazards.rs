//! Finds PTX that goes wrong when a compiler copies it into the arms of a branch, and checks
//! that each architecture got its own instructions.

const FIRST_ARCH_WITH_REDUX: u32 = 80;

pub fn find(ptx: &str, arch: u32, expects_redux: bool) -> Vec<String> {
    let mut problems = Vec::new();
    let mut has_redux = false;
    let mut depth = 0;
    let mut previous_line = "";
    for (number, line) in (1..).zip(ptx.lines()) {
        let mut flag =
            |problem| problems.push(format!("line {number}: {problem}: {}", line.trim()));
        // LLVM moves a static that one kernel uses into that kernel, and never copies it.
        let is_demoted = previous_line.contains("// demoted variable");
        let code = line.split_once("//").map_or(line, |(code, _)| code);
        for piece in code.split_inclusive(|c: char| c.is_whitespace() || "{};".contains(c)) {
            let word = piece.trim_end().trim_end_matches(['{', '}', ';']);
            if is_aligned(word) {
                flag("an aligned instruction");
            }
            if word.starts_with("barrier.") && word.contains(".red.") {
                flag("a reducing barrier, whose copies mix up their results");
            }
            if word == ".shared" && depth > 0 && !is_demoted {
                flag("shared memory declared inside a function");
            }
            has_redux |= word.starts_with("redux.sync");
            depth += i32::from(piece.ends_with('{')) - i32::from(piece.ends_with('}'));
        }
        previous_line = line;
    }
    if has_redux && arch < FIRST_ARCH_WITH_REDUX {
        problems.push(format!("redux.sync, which sm_{arch} lacks"));
    }
    if !has_redux && expects_redux && arch >= FIRST_ARCH_WITH_REDUX {
        problems.push(format!("no redux.sync, which sm_{arch} has"));
    }
    problems
}

/// Every `bar` but the warp's own is an aligned `barrier` by another name.
fn is_aligned(opcode: &str) -> bool {
    opcode
        .split('.')
        .skip(1)
        .any(|modifier| modifier == "aligned")
        || opcode.starts_with("bar.") && opcode != "bar.warp.sync"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problems_in(body: &str, arch: u32, expects_redux: bool) -> Vec<String> {
        let ptx = format!(".shared .align 16 .b8 s[64];\n.entry k()\n{{\n{body}\n}}\n");
        find(&ptx, arch, expects_redux)
    }

    #[test]
    fn accepts_the_safe_forms() {
        let body = "barrier.sync 0; bar.warp.sync -1; // bar.sync 0;\n\
            { .reg .pred p; @p st.shared.b32 [s], %r1; }\n\
            // demoted variable\n.shared .align 4 .b8 tile[64];";
        assert_eq!(problems_in(body, 70, true), [""; 0]);
    }

    #[test]
    fn rejects_aligned_instructions() {
        for body in [
            "bar.sync \t0;",
            "{bar.red.popc.u32 %r1, 0, %p1;}",
            "@%p1 bar.cta.sync 0;",
            "barrier.sync.aligned 0;",
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%fd1}, {%fd2};",
        ] {
            let problems = problems_in(body, 90, false);
            assert!(problems[0].starts_with("line 4: an aligned"), "{body}");
        }
    }

    #[test]
    fn rejects_reducing_barriers() {
        let problems = problems_in("barrier.red.popc.u32 %r1, 0, p;", 90, false);
        assert!(problems[0].contains("a reducing barrier"));
    }

    #[test]
    fn rejects_shared_memory_in_a_body() {
        let problems = problems_in("{ .shared .align 4 .b8 x[8]; }", 90, false);
        assert!(problems[0].contains("inside a function"));
    }

    #[test]
    fn wants_redux_exactly_where_it_exists() {
        let redux = "redux.sync.add.s32 %r1, %r2, -1;";
        assert!(problems_in(redux, 80, true).is_empty());
        assert!(problems_in(redux, 75, false)[0].contains("sm_75 lacks"));
        assert!(problems_in("ret;", 80, true)[0].contains("no redux.sync"));
    }
}
