//! The words of a script. A statement ends with its line, unless a backslash continues that.

use crate::layout::Number;
use crate::problem::{Problem, Result, Span, quoted, suggestion};
use spirvkit_core::either;

/// The most alternatives that a message lists.
const MAX_LISTED: usize = 12;

/// A word, or the text between double quotes.
#[derive(Clone, Debug)]
pub(crate) struct Token<'t> {
    pub text: &'t str,
    pub span: Span,
}

pub(crate) struct Tokens<'t> {
    text: &'t str,
    position: usize,
    /// Where the last token has ended.
    last_end: usize,
}

impl<'t> Tokens<'t> {
    pub(crate) fn new(text: &'t str) -> Self {
        Self { text, position: 0, last_end: 0 }
    }

    fn rest(&self) -> &'t str {
        &self.text[self.position..]
    }

    /// Moves to the next token or the end of the statement's line, past blanks, comments and continuations.
    fn skip_blanks(&mut self) {
        let trimmed = |text: &'t str| text.trim_start_matches(|it: char| it != '\n' && it.is_whitespace());
        let mut rest = trimmed(self.rest());
        while let Some(next_line) = rest.strip_prefix('\\').and_then(|after| trimmed(after).strip_prefix('\n')) {
            rest = trimmed(next_line);
        }
        if rest.starts_with('#') {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        }
        self.position = self.text.len() - rest.len();
    }

    /// The next token of the statement, which stays the next.
    pub(crate) fn peek(&mut self) -> Option<Token<'t>> {
        self.skip_blanks();
        let (rest, start) = (self.rest(), self.position);
        let up_to_quote = rest.strip_prefix('"').and_then(|after| after.split_inclusive(['"', '\n']).next());
        if let Some(text) = up_to_quote.and_then(|text| text.strip_suffix('"')) {
            return Some(Token { text, span: start..start + text.len() + 2 });
        }
        let length = rest.find(|it: char| it.is_whitespace() || it == '#').unwrap_or(rest.len());
        (length != 0).then(|| Token { text: &rest[..length], span: start..start + length })
    }

    /// Takes the next token of the statement.
    pub(crate) fn take(&mut self) -> Option<Token<'t>> {
        let token = self.peek()?;
        (self.position, self.last_end) = (token.span.end, token.span.end);
        Some(token)
    }

    /// Moves to the next token, on whatever line that is, and says whether there is one.
    pub(crate) fn skip_lines(&mut self) -> bool {
        while self.peek().is_none() && !self.rest().is_empty() {
            self.position += 1;
        }
        !self.rest().is_empty()
    }

    /// From `start` to the end of the last token.
    pub(crate) fn span_from(&self, start: &Span) -> Span {
        start.start..self.last_end
    }

    /// That `what` should come next.
    pub(crate) fn expected(&mut self, what: &str) -> Box<Problem> {
        match self.peek() {
            Some(token) => Problem::syntax(token.span, format!("expected {what}, not {}", quoted(token.text))),
            None => {
                Problem::syntax(self.last_end..self.last_end, format!("expected {what} before the end of the line"))
            }
        }
    }

    /// Takes any token, which is described as `what`.
    pub(crate) fn word(&mut self, what: &str) -> Result<Token<'t>> {
        self.take().ok_or_else(|| self.expected(what))
    }

    /// Takes the next token if it is `keyword`.
    pub(crate) fn accept(&mut self, keyword: &str) -> bool {
        self.peek().is_some_and(|token| token.text == keyword) && self.take().is_some()
    }

    /// Takes the next token, which must be one of `keywords`.
    pub(crate) fn keyword(&mut self, keywords: &[&str]) -> Result<Token<'t>> {
        let found = self.peek().map_or("", |token| token.text);
        if keywords.contains(&found) {
            return self.word("");
        }
        let listed = either(&keywords.iter().map(|keyword| quoted(keyword)).collect::<Vec<_>>());
        let near = suggestion(found, keywords);
        Err(match keywords.len() <= MAX_LISTED / 3 {
            true => self.expected(&listed).with_help(near),
            false => self.expected("another word").with_help(near.or(Some(format!("what can stand here is {listed}")))),
        })
    }

    /// Takes the next token, which must be the name of one of `choices`.
    pub(crate) fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        let token = self.keyword(&choices.iter().map(|choice| choice.0).collect::<Vec<_>>())?;
        Ok(choices.iter().find(|choice| choice.0 == token.text).expect("the token is one of the names").1)
    }

    /// As [`choice`](Self::choice), where each is called by the words of its variant, with underscores between them.
    pub(crate) fn variant<T: Copy + std::fmt::Debug>(&mut self, variants: &[T], case: fn(&str) -> String) -> Result<T> {
        let names: Vec<String> = variants.iter().map(|variant| case(&spaced_name(variant))).collect();
        self.choice(&names.iter().map(String::as_str).zip(variants.iter().copied()).collect::<Vec<_>>())
    }

    pub(crate) fn switch(&mut self) -> Result<bool> {
        self.choice(&[("on", true), ("off", false)])
    }

    /// Takes the next token if it is a number.
    pub(crate) fn accept_number(&mut self) -> Option<(Number, Span)> {
        let number = Number::parse(self.peek()?.text)?;
        Some((number, self.take()?.span))
    }

    pub(crate) fn number(&mut self, what: &str) -> Result<(Number, Span)> {
        self.accept_number().ok_or_else(|| self.expected(&format!("a number for {what}")))
    }

    pub(crate) fn float(&mut self, what: &str) -> Result<f32> {
        Ok(self.number(what)?.0.as_float() as f32)
    }

    /// Takes an integer that fits `T`.
    pub(crate) fn integer<T: TryFrom<i128>>(&mut self, what: &str) -> Result<T> {
        match self.number(what)? {
            (Number::Integer(value), span) => {
                T::try_from(value).map_err(|_| Problem::syntax(span, format!("{value} is out of range for {what}")))
            }
            (Number::Float(_), span) => Err(Problem::syntax(span, format!("expected an integer for {what}"))),
        }
    }

    /// Takes an integer that is not zero.
    pub(crate) fn count(&mut self, what: &str) -> Result<u32> {
        let span = self.peek().map(|token| token.span).unwrap_or_default();
        Some(self.integer(what)?)
            .filter(|&count| count != 0)
            .ok_or_else(|| Problem::syntax(span, format!("{what} cannot be 0")))
    }

    pub(crate) fn end_of_statement(&mut self) -> Result<()> {
        if self.peek().is_some() { Err(self.expected("the end of the line")) } else { Ok(()) }
    }

    /// Takes the next of `keywords` in the block that `opening` has begun, or nothing at its `END`.
    pub(crate) fn in_block(&mut self, opening: &Token<'_>, keywords: &[&str]) -> Result<Option<Token<'t>>> {
        if self.ends_block(opening)? {
            return Ok(None);
        }
        self.keyword(&[keywords, &["END"]].concat()).map(Some)
    }

    /// Moves to the next token of the block that `opening` has begun, and takes it if it is the `END`.
    pub(crate) fn ends_block(&mut self, opening: &Token<'_>) -> Result<bool> {
        if self.skip_lines() { Ok(self.accept("END")) } else { Err(unended(opening)) }
    }

    /// Takes the lines after this one as they are, up to the `END` of the block that `opening` has begun.
    pub(crate) fn verbatim(&mut self, opening: &Token<'_>) -> Result<Token<'t>> {
        self.end_of_statement()?;
        let (start, mut line_start) = (self.position + 1, self.position);
        for line in self.rest().split_inclusive('\n') {
            let code = line.split('#').next().unwrap_or_default().trim_end();
            let before = code
                .strip_suffix("END")
                .filter(|it| it.trim().is_empty() || it.trim_end().ends_with('}') && !it.contains("//"));
            if let Some(before) = before {
                let end = line_start + before.len();
                (self.position, self.last_end) = (line_start + code.len(), line_start + code.len());
                return Ok(Token { text: &self.text[start..end], span: start..end });
            }
            line_start += line.len();
        }
        Err(unended(opening))
    }
}

/// The name of a variant with an underscore between its words.
pub(crate) fn spaced_name(variant: &dyn std::fmt::Debug) -> String {
    let name = format!("{variant:?}");
    name.chars().flat_map(|it| it.is_uppercase().then_some('_').into_iter().chain([it])).skip(1).collect()
}

fn unended(opening: &Token<'_>) -> Box<Problem> {
    let problem = Problem::syntax(opening.span.clone(), format!("this {} has no `END`", quoted(opening.text)));
    problem.with_help(Some("put `END` on a line of its own after it".to_owned()))
}
