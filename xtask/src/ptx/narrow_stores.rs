//! Finds stores of a part of an untyped register that a float instruction wrote. ptxas converts
//! the float to an integer, where the compilers mean its low bytes.

use std::collections::HashMap;

pub fn find(ptx: &str) -> Vec<String> {
    let mut problems = Vec::new();
    // The registers of this function that hold floats, with their widths.
    let mut floats = HashMap::new();
    for (number, line) in (1..).zip(ptx.lines()) {
        if line.starts_with('}') {
            floats.clear();
        }
        for instruction in line.split(';') {
            let words = instruction.split([' ', '\t', ',', '{', '}']);
            let mut words = words.filter(|word| !word.is_empty() && !word.starts_with('@'));
            let Some(opcode) = words.next() else { continue };
            let mut types = opcode.split('.').filter_map(|part| {
                let (kind, bits) = part.split_at_checked(1)?;
                Some((kind, bits.parse::<u32>().ok().filter(|_| kind != "v")?))
            });
            match types.next() {
                Some((_, bits)) if opcode.starts_with("st.") => {
                    let is_wider = |word| floats.get(word).is_some_and(|&width| width > bits);
                    if words.any(is_wider) {
                        problems.push(format!(
                            "line {number}: a narrow store of a float: {}",
                            line.trim()
                        ));
                    }
                }
                Some(("f", bits)) => floats.extend(words.next().map(|register| (register, bits))),
                _ => {}
            }
        }
    }
    problems
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn rejects_only_a_part_of_a_float() {
        let sum = "add.rn.f32 %r2, %r1, %r1;\n";
        for (rest, problems) in [
            ("st.global.b8 [%rd1], %r2;", 1),
            ("{ .reg .pred p; @p st.v2.u16 [%rd1], {%r1, %r2}; }", 1),
            ("st.global.v2.b32 [%rd1], {%r1, %r2};", 0),
            ("mov.b32 %r3, %r2; st.global.b8 [%rd1], %r3;", 0),
            ("cvt.rzi.u32.f32 %r3, %r2; st.global.b8 [%rd1], %r3;", 0),
            ("}\nst.global.b8 [%rd1], %r2;", 0),
        ] {
            assert_eq!(find(&[sum, rest].concat()).len(), problems, "{rest}");
        }
    }
}
