//! Cuts inline PTX into statements.

use super::Unread;

pub enum Statement {
    Open,
    Close,
    Registers(Vec<String>),
    Label(String),
    Instruction(Instruction),
}

pub struct Instruction {
    /// The predicate that it runs under, perhaps behind `!`.
    pub guard: Option<String>,
    /// With its modifiers and types, such as `ld.global.v2.u32`.
    pub opcode: String,
    /// Without spaces. One may be a list in braces, an address in brackets, or two around `|`.
    pub operands: Vec<String>,
}

/// The most registers that `name<N>` may declare.
const MAX_REGISTERS: usize = 1024;

pub fn parse(text: &str) -> Result<Vec<Statement>, Unread> {
    let lines: Vec<_> = text.lines().filter_map(|line| line.split("//").next()).collect();
    let text = lines.join(" ").replace("${:uid}", "").replace("$$", "_");
    let mut statements = Vec::new();
    for mut rest in text.split(';').map(str::trim) {
        while let Some((statement, after)) = leader(rest) {
            statements.push(statement);
            rest = after.trim_start();
        }
        if let Some(declaration) = rest.strip_prefix(".reg") {
            statements.push(Statement::Registers(registers(declaration)?));
        } else if !rest.is_empty() {
            statements.push(Statement::Instruction(instruction(rest)));
        }
    }
    Ok(statements)
}

/// A statement that needs no semicolon, and what follows it.
fn leader(text: &str) -> Option<(Statement, &str)> {
    let label = text.split_once(':').filter(|(name, rest)| is_name(name) && !rest.starts_with(':'));
    (text.strip_prefix('{').map(|rest| (Statement::Open, rest)))
        .or_else(|| text.strip_prefix('}').map(|rest| (Statement::Close, rest)))
        .or_else(|| label.map(|(name, rest)| (Statement::Label(name.into()), rest)))
}

pub fn is_name(text: &str) -> bool {
    let name = text.strip_prefix('%').unwrap_or(text);
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// Takes a type and a list of names.
fn registers(declaration: &str) -> Result<Vec<String>, Unread> {
    let unread = || Unread::Syntax(format!(".reg{declaration}"));
    let (_, list) = declaration.trim().split_once(char::is_whitespace).ok_or_else(unread)?;
    let mut names = Vec::new();
    for item in list.split(',').map(str::trim) {
        match item.strip_suffix('>').and_then(|item| item.split_once('<')) {
            Some((name, count)) => {
                let count = count.parse().ok().filter(|&count| count <= MAX_REGISTERS);
                names.extend((0..count.ok_or_else(unread)?).map(|index| format!("{name}{index}")));
            }
            None => names.push(item.into()),
        }
    }
    if names.iter().all(|name| is_name(name)) { Ok(names) } else { Err(unread()) }
}

fn instruction(text: &str) -> Instruction {
    let first_word = |text: &str| {
        let end = text.find(|it: char| it.is_whitespace() || "{[$".contains(it));
        let (word, rest) = text.split_at(end.unwrap_or(text.len()));
        (word.to_owned(), rest.trim_start().to_owned())
    };
    let guarded = text.strip_prefix('@').and_then(|rest| rest.split_once(char::is_whitespace));
    let (opcode, rest) = first_word(guarded.map_or(text, |(_, rest)| rest.trim_start()));
    let (mut operands, mut depth) = (vec![String::new()], 0);
    for letter in rest.chars().filter(|letter| !letter.is_whitespace()) {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        match operands.last_mut() {
            Some(operand) if letter != ',' || depth > 0 => operand.push(letter),
            _ => operands.push(String::new()),
        }
    }
    operands.retain(|operand| !operand.is_empty());
    Instruction { guard: guarded.map(|(guard, _)| guard.into()), opcode, operands }
}
