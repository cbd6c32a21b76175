//! JSON values that know their place in the file. Each is a slice of the text, which is parsed one level at a time.

use super::{ProfileError, Result};
use serde_json::value::RawValue;
use spirvkit_core::Quoted;
use std::collections::BTreeMap;
use std::fmt::Display;

/// The largest file. A real device takes less than a twentieth of this.
const MOST_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub(super) struct Node<'t> {
    file: &'t [u8],
    text: &'t str,
    /// The key of the value, or of the list that it is in. It is `None` for the whole file.
    pub key: Option<String>,
}

pub(super) struct Object<'t> {
    pub node: Node<'t>,
    members: BTreeMap<String, Node<'t>>,
}

impl<'t> Node<'t> {
    pub(super) fn root(file: &'t [u8]) -> Result<Self> {
        if file.starts_with(&[0xff, 0xfe]) || file.starts_with(&[0xfe, 0xff]) {
            return Err(ProfileError {
                line: 1,
                column: 1,
                message: "the file is UTF-16; save it as UTF-8".to_owned(),
            });
        }
        if file.len() > MOST_BYTES {
            let message = format!("the file has {} bytes, and the limit is {MOST_BYTES}", file.len());
            return Err(ProfileError { line: 1, column: 1, message });
        }
        let value: &RawValue = serde_json::from_slice(file).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            let own = || error.to_string().replace(&format!(" at line {line} column {column}"), "");
            let reason = usual_mistake(file, line, column).map_or_else(own, str::to_owned);
            ProfileError { line, column: column.max(1), message: format!("the file is not JSON: {reason}") }
        })?;
        Ok(Self { file, text: value.get(), key: None })
    }

    /// An error here, whose message is the value's key and then `problem`.
    pub(super) fn error(&self, problem: impl Display) -> ProfileError {
        let before = &self.file[..self.text.as_ptr().addr() - self.file.as_ptr().addr()];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1;
        let subject = self.key.as_ref().map_or("the file".to_owned(), |key| Quoted(key.as_bytes()).to_string());
        ProfileError { line, column, message: format!("{subject} {problem}") }
    }

    pub(super) fn is_object(&self) -> bool {
        self.text.starts_with('{')
    }

    pub(super) fn is_list(&self) -> bool {
        self.text.starts_with('[')
    }

    pub(super) fn is_string(&self) -> bool {
        self.text.starts_with('"')
    }

    /// The text of a number or a Boolean, or the contents of a string. Device reports put numbers in strings.
    pub(super) fn scalar(&self) -> &'t str {
        self.text.trim_matches('"')
    }

    pub(super) fn object(&self) -> Result<Object<'t>> {
        let members: BTreeMap<String, &RawValue> =
            serde_json::from_str(self.text).map_err(|_| self.error("must be an object"))?;
        let node = |(key, value): (String, &'t RawValue)| {
            (key.clone(), Self { text: value.get(), key: Some(key), file: self.file })
        };
        Ok(Object { node: self.clone(), members: members.into_iter().map(node).collect() })
    }

    pub(super) fn list(&self) -> Result<Vec<Self>> {
        let items: Vec<&RawValue> = serde_json::from_str(self.text).map_err(|_| self.error("must be a list"))?;
        Ok(items.into_iter().map(|item| Self { text: item.get(), ..self.clone() }).collect())
    }

    pub(super) fn string(&self) -> Result<String> {
        serde_json::from_str(self.text).map_err(|_| self.error("must be a string"))
    }

    pub(super) fn boolean(&self) -> Result<bool> {
        match self.scalar() {
            "true" | "1" | "1.0" => Ok(true),
            "false" | "0" | "0.0" => Ok(false),
            _ => Err(self.error("must be true or false")),
        }
    }
}

/// What people write that JSON forbids, if the parser has stopped at such a thing. Lines and columns count from 1.
fn usual_mistake(file: &[u8], line: usize, column: usize) -> Option<&'static str> {
    let line_start: usize =
        file.split_inclusive(|&byte| byte == b'\n').take(line.checked_sub(1)?).map(<[u8]>::len).sum();
    let (before, rest) = file.split_at_checked(line_start + column.checked_sub(1)?)?;
    match rest {
        [b'/', b'/' | b'*', ..] => Some("it has a comment"),
        [b'}' | b']', ..] if before.trim_ascii_end().ends_with(b",") => Some("a comma follows the last value"),
        _ => None,
    }
}

impl<'t> Object<'t> {
    pub(super) fn get(&self, key: &str) -> Option<&Node<'t>> {
        self.members.get(key).filter(|node| node.text != "null")
    }

    pub(super) fn require(&self, key: &str) -> Result<&Node<'t>> {
        self.get(key).ok_or_else(|| self.node.error(format_args!("has no \"{key}\"")))
    }

    pub(super) fn members(&self) -> impl Iterator<Item = (&str, &Node<'t>)> {
        self.members.iter().map(|(key, node)| (key.as_str(), node))
    }

    /// The object at `key`, if there is anything.
    pub(super) fn object_at(&self, key: &str) -> Result<Option<Self>> {
        self.get(key).map(Node::object).transpose()
    }

    /// The list at `key`, or an empty one.
    pub(super) fn list_at(&self, key: &str) -> Result<Vec<Node<'t>>> {
        self.get(key).map_or(Ok(Vec::new()), Node::list)
    }
}
