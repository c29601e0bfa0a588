//! Respells SYCL's attributes as annotations, which stock Clang passes on.
//!
//! After a function's parameters, `[[...]]` belongs to its type, where no macro can reach it. Lines
//! stay where they are, and so does all text outside the brackets.

use std::ops::Range;

const NAMESPACES: [&str; 4] = ["sycl", "intel", "cl", "intelfpga"];
/// The attributes that mean something here. The others of those namespaces are hints.
const KEPT: [&str; 5] = [
    "reqd_work_group_size",
    "work_group_size_hint",
    "reqd_sub_group_size",
    "device_has",
    "sycl_explicit_simd",
];

type Token = Range<usize>;

/// The text with its attributes respelled, if it has any.
pub fn respell(text: &[u8]) -> Option<Vec<u8>> {
    let names_ours = |space| memchr::memmem::find(text, format!("{space}::").as_bytes()).is_some();
    if memchr::memmem::find(text, b"[[").is_none() || !NAMESPACES.iter().any(names_ours) {
        return None;
    }
    let tokens = tokenize(text);
    let words: Vec<&[u8]> = tokens.iter().map(|token| &text[token.clone()]).collect();
    let mut edits: Vec<(Token, String)> = Vec::new();
    let mut next = 0;
    while next < words.len() {
        let Some((items, end)) = attribute_list(&words, next) else {
            next += 1;
            continue;
        };
        let mut replace = |range: Range<usize>, new: &str| {
            edits.push((tokens[range.start].clone(), new.into()));
            edits.extend(tokens[range].iter().skip(1).map(|token| (token.clone(), String::new())));
        };
        // In a lambda, an attribute of this form has to come before `mutable`.
        let is_specifier =
            |word: &&&[u8]| [&b"mutable"[..], b"noexcept", b"constexpr"].contains(word);
        let specifiers = next - words[..next].iter().rev().take_while(is_specifier).count()..next;
        let mut closing = "))".to_owned();
        if words[specifiers.clone()].contains(&&b"mutable"[..]) {
            let moved = words[specifiers.clone()].join(&b' ');
            closing += &format!(" {}", String::from_utf8_lossy(&moved));
            replace(specifiers, "");
        }
        replace(next..next + 2, "__attribute__((");
        for item in items {
            let name =
                KEPT.into_iter().find(|name| Some(&name.as_bytes()) == words.get(item.start + 2));
            let has_arguments = item.len() > 5;
            match name {
                _ if !is_ours(&words[item.clone()]) => {}
                Some(name) if has_arguments => {
                    replace(item.start..item.start + 4, &format!("annotate(\"lockstep.{name}\", "));
                }
                Some(name) => replace(item, &format!("annotate(\"lockstep.{name}\")")),
                None => replace(item, ""),
            }
        }
        replace(end - 2..end, &closing);
        next = end;
    }

    let (mut respelled, mut copied) = (Vec::new(), 0);
    for (token, new) in &edits {
        respelled.extend([&text[copied..token.start], new.as_bytes()].concat());
        copied = token.end;
    }
    respelled.extend(&text[copied..]);
    (!edits.is_empty()).then_some(respelled)
}

fn is_ours(item: &[&[u8]]) -> bool {
    matches!(item, [space, b"::", _, ..] if NAMESPACES.iter().any(|ours| ours.as_bytes() == *space))
}

/// The items of the list that opens at `start`, and its end, if one of them is ours.
fn attribute_list(words: &[&[u8]], start: usize) -> Option<(Vec<Range<usize>>, usize)> {
    let [b"[", b"[", rest @ ..] = &words[start..] else { return None };
    let (mut items, mut item_start, mut depth) = (Vec::new(), start + 2, 0u32);
    for (index, &word) in (start + 2..).zip(rest) {
        match word {
            b"(" | b"[" | b"{" => depth += 1,
            b"," | b"]" if depth == 0 => {
                items.push(item_start..index);
                item_start = index + 1;
                if word == b"]" {
                    let is_closed = words.get(index + 1) == Some(&&b"]"[..]);
                    let has_ours = items.iter().any(|item| is_ours(&words[item.clone()]));
                    return (is_closed && has_ours).then_some((items, index + 2));
                }
            }
            b")" | b"]" | b"}" => depth = depth.checked_sub(1)?,
            b";" => return None,
            _ => {}
        }
    }
    None
}

/// Words, literals, `::` and single signs; not comments, blanks or the joining of lines.
fn tokenize(text: &[u8]) -> Vec<Token> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let through = |rest: &[u8], from: usize, end: &[u8]| {
        memchr::memmem::find(&rest[from..], end).map_or(rest.len(), |at| from + at + end.len())
    };
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let rest @ [first, ..] = &text[start..] {
        let word = rest
            .iter()
            .take_while(|&byte| is_word(byte) || first.is_ascii_digit() && *byte == b'\'')
            .count();
        let len = match rest {
            [b'/', b'/', ..] => through(rest, 2, b"\n"),
            [b'/', b'*', ..] => through(rest, 2, b"*/"),
            [b':', b':', ..] => 2,
            [b'"' | b'\'', ..] => literal_len(rest),
            _ if rest[..word].ends_with(b"R") && rest.get(word) == Some(&b'"') => {
                let delimiter = rest[word + 1..].split(|&byte| byte == b'(').next();
                through(rest, word + 1, &[b")", delimiter.unwrap_or_default(), b"\""].concat())
            }
            _ => word.max(1),
        };
        if !(first.is_ascii_whitespace() || *first == b'\\' || *first == b'/' && len > 1) {
            tokens.push(start..start + len);
        }
        start += len;
    }
    tokens
}

/// A literal ends with its line at the latest, as the apostrophe in an `#error` does.
fn literal_len(text: &[u8]) -> usize {
    let mut len = 1;
    while text.get(len).is_some_and(|&byte| byte != text[0] && byte != b'\n') {
        len += if text[len] == b'\\' { 2 } else { 1 };
    }
    text.len().min(len + 1)
}

#[cfg(test)]
mod tests {
    fn respell(text: &str) -> Option<String> {
        super::respell(text.as_bytes()).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn attributes_become_annotations_on_the_same_lines() {
        let cases = [
            (
                "() [[sycl::reqd_sub_group_size(N)]] {",
                "() __attribute__((annotate(\"lockstep.reqd_sub_group_size\", N))) {",
            ),
            (
                "[[intel::kernel_args_restrict,\\\r\n sycl::device_has(f(a, b))]]",
                "__attribute__((,\\\r\n annotate(\"lockstep.device_has\", f(a, b))))",
            ),
            ("() mutable [[sycl::vec_type_hint(int)]]", "()  __attribute__(()) mutable"),
        ];
        for (text, respelled) in cases {
            assert_eq!(respell(text).as_deref(), Some(respelled));
        }
    }

    #[test]
    fn other_text_is_left_alone() {
        let attribute = "[[sycl::reqd_sub_group_size(8)]]";
        for text in [
            format!("1'000; \"\\\"{attribute}\""),
            format!("// {attribute}"),
            format!("/* {attribute} */"),
            format!("R\"x()\"{attribute})x\""),
            "a[[] { return sycl::min(1, 2); }()]; [[nodiscard]]".into(),
            "[[sycl::".into(),
        ] {
            assert_eq!(respell(&text), None, "{text}");
        }
    }
}
