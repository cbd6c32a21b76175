//! Finds the place of each instruction that is not plain code in an open block.
//!
//! The instruction has just been encoded at the end of the code, from `start` on. Each method here leaves it there or
//! moves it to a section, and returns the id of its result.

use super::{Builder, Frame, Record};
use crate::instruction::Head;
use crate::{AnyId, LabelId, Op, Problem, StorageClass};
use spirvkit_core::grammar::ext::shader_debug_info;
use spirvkit_core::grammar::word;
use spirvkit_core::{Placement, Section};

/// The result of the instruction that was filed, if it has one.
type Filed = Result<Option<AnyId>, Problem>;

impl Builder {
    /// Files the instruction that runs from `start` to the end of the code.
    ///
    /// The head goes by reference from here on. Its fields have just been stored one by one, and loading it whole to
    /// copy it would stall the processor's store forwarding.
    #[inline(always)]
    pub(super) fn file(&mut self, head: &Head, start: usize) -> Option<AnyId> {
        let filed = match head.placement {
            Placement::In(Section::Graphs) => self.file_in_graph(head, start),
            Placement::In(section) => self.declare(head, start, section),
            Placement::Block => self.file_code(head, start),
            Placement::Terminator => self.block.take().map(|_| None).ok_or_else(|| self.outside()),
            Placement::GlobalOrBlock => self.file_variable(head, start),
            Placement::Special if head.op.is_extended() => self.file_extended(head, start),
            Placement::Special => self.file_frame(head, start),
        };
        filed.map_err(|problem| self.refuse(head.op, start, problem)).ok()?
    }

    /// Marks the result, if there is one, as defined.
    #[inline]
    pub(super) fn define(&mut self, head: &Head) -> Filed {
        let Some(id) = head.chosen_id else { return Ok(head.result.map(|_| self.take_id())) };
        if self.record(id.get()) != Record::Reserved {
            return Err(Problem::NotReserved(id));
        }
        self.set_record(id, Record::None);
        self.undefined -= 1;
        Ok(Some(id))
    }

    #[inline]
    pub(super) fn move_to(&mut self, section: Section, start: usize) {
        move_tail(&mut self.code, start, &mut self.sections[section as usize]);
    }

    /// The problem with code that comes while no block is open.
    pub(super) fn outside(&self) -> Problem {
        match self.frame {
            Frame::Signature { .. } | Frame::Body { .. } => Problem::OutsideBlock,
            Frame::None | Frame::Graph(_) => Problem::OutsideFunction,
        }
    }

    /// Checks that no block, function or graph is open.
    pub(super) fn check_closed(&self) -> Result<(), Problem> {
        self.check_terminated()?;
        match self.frame {
            Frame::None => Ok(()),
            Frame::Signature { id, .. } | Frame::Body { id, .. } | Frame::Graph(id) => Err(Problem::Unfinished(id)),
        }
    }

    fn check_terminated(&self) -> Result<(), Problem> {
        self.block.map_or(Ok(()), |block| Err(Problem::Unterminated(block)))
    }

    fn file_under(&mut self, section: Section, head: &Head, start: usize) -> Filed {
        self.move_to(section, start);
        self.define(head)
    }

    fn file_code(&mut self, head: &Head, start: usize) -> Filed {
        match self.frame {
            _ if self.block.is_some() => self.define(head),
            Frame::Graph(_) => self.file_under(Section::Graphs, head, start),
            _ => Err(self.outside()),
        }
    }

    fn file_variable(&mut self, head: &Head, start: usize) -> Filed {
        match self.frame {
            _ if StorageClass(self.code[start + word::Variable::STORAGE_CLASS]) != StorageClass::Function => {
                self.file_under(Section::Globals, head, start)
            }
            Frame::Signature { .. } | Frame::Body { .. } => {
                move_tail(&mut self.code, start, &mut self.locals);
                self.define(head)
            }
            Frame::None | Frame::Graph(_) => Err(Problem::OutsideFunction),
        }
    }

    fn file_extended(&mut self, head: &Head, start: usize) -> Filed {
        let set = self.imports.set_of(self.code[start + word::ExtInst::SET]);
        let number = self.code[start + word::ExtInst::INSTRUCTION];
        match (set, self.frame) {
            (Some(set), _) if set.is_debug_info() && !shader_debug_info::Op(number).is_local() => {
                self.file_under(Section::Globals, head, start)
            }
            (Some(set), Frame::Signature { .. } | Frame::Body { .. }) if set.is_debug_info() => self.define(head),
            // A non-semantic instruction outside a function may refer to anything so far, so it goes in the last
            // section that is not empty.
            (Some(set), Frame::None) if set.is_non_semantic() && !set.is_debug_info() => {
                let is_empty = |section: Section| self.sections[section as usize].is_empty();
                if !is_empty(Section::Graphs) {
                    self.file_under(Section::Graphs, head, start)
                } else if start == 0 && is_empty(Section::Declarations) {
                    self.file_under(Section::Globals, head, start)
                } else {
                    self.define(head)
                }
            }
            _ => self.file_code(head, start),
        }
    }

    /// Files the instructions of `SPV_ARM_graph`, whose graphs follow the functions.
    fn file_in_graph(&mut self, head: &Head, start: usize) -> Filed {
        match (head.op, self.frame) {
            (Op::GraphARM | Op::GraphEntryPointARM, _) => self.check_closed()?,
            (Op::GraphEndARM, Frame::Graph(_)) => self.frame = Frame::None,
            (_, Frame::Graph(_)) => {}
            _ => return Err(Problem::OutsideFunction),
        }
        let id = self.file_under(Section::Graphs, head, start)?;
        if let (Op::GraphARM, Some(id)) = (head.op, id) {
            self.frame = Frame::Graph(id);
        }
        Ok(id)
    }

    /// Files what opens and closes functions and blocks, and lines.
    fn file_frame(&mut self, head: &Head, start: usize) -> Filed {
        match (head.op, self.frame) {
            (Op::Function, _) => self.open_function(head, start),
            (Op::Line | Op::NoLine, Frame::None) => {
                let position = self.sections[Section::Globals as usize].len();
                self.global_line = position..position + self.code.len() - start;
                self.file_under(Section::Globals, head, start)
            }
            (Op::Line | Op::NoLine, Frame::Graph(_)) => self.file_under(Section::Graphs, head, start),
            (_, Frame::None | Frame::Graph(_)) => Err(Problem::OutsideFunction),
            (Op::FunctionParameter, Frame::Body { .. }) => Err(Problem::LateParameter),
            (Op::Label, _) => self.open_block(head),
            (Op::FunctionEnd, _) => self.close_function().map(|()| None),
            _ => self.define(head),
        }
    }

    fn open_function(&mut self, head: &Head, start: usize) -> Filed {
        self.check_closed()?;
        let id = self.define(head)?;
        self.frame = id.map_or(Frame::None, |id| Frame::Signature { id, start });
        // An `OpLine` that ends the globals was meant for this function, and moves to just before it.
        let globals = &mut self.sections[Section::Globals as usize];
        let line = std::mem::take(&mut self.global_line);
        if !line.is_empty() && line.end == globals.len() {
            move_tail(globals, line.start, &mut self.code);
            self.code[start..].rotate_right(line.len());
        }
        Ok(id)
    }

    fn open_block(&mut self, head: &Head) -> Filed {
        self.check_terminated()?;
        let label = self.define(head)?;
        self.block = label.map(AnyId::cast::<LabelId>);
        if let Frame::Signature { id, .. } = self.frame {
            self.frame = Frame::Body { id, locals: self.leave_gap() };
        }
        Ok(label)
    }

    /// Puts a function's variables in their place, or moves one without a body among the declarations.
    fn close_function(&mut self) -> Result<(), Problem> {
        self.check_terminated()?;
        match std::mem::replace(&mut self.frame, Frame::None) {
            Frame::Body { locals, .. } => self.gaps.fill(locals, &mut self.locals, 0),
            Frame::Signature { start, .. } if self.locals.is_empty() => self.move_to(Section::Declarations, start),
            _ => return Err(Problem::OutsideBlock),
        }
        Ok(())
    }
}

/// Moves the words of `from` from `start` on to the end of `to`.
#[inline]
pub(super) fn move_tail(from: &mut Vec<u32>, start: usize, to: &mut Vec<u32>) {
    to.extend_from_slice(&from[start..]);
    from.truncate(start);
}
