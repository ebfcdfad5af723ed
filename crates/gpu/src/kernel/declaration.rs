//! What the host knows about a kernel.

use std::marker::PhantomData;

use super::parameters::{Parameter, Type};

/// The most bindings of a kernel. A shared wgpu device may allow only four.
pub const MAX_BINDINGS: usize = 8;

/// What a binding is an array of, in WGSL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// `u32`
    Word,
    /// `atomic<u32>`
    Atomic,
    /// `vec2u`
    Pair,
    /// `vec4u`
    Quad,
}

impl Element {
    /// Its name in WGSL, and its words.
    pub(crate) fn layout(self) -> (&'static str, usize) {
        match self {
            Self::Word => ("u32", 1),
            Self::Atomic => ("atomic<u32>", 1),
            Self::Pair => ("vec2u", 2),
            Self::Quad => ("vec4u", 4),
        }
    }
}

/// Memory that a kernel uses.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// What the kernel calls it.
    pub name: &'static str,
    /// Whether the kernel may write it.
    pub writable: bool,
    /// What it holds.
    pub element: Element,
}

impl Binding {
    /// Words that the kernel only reads.
    pub const fn read(name: &'static str) -> Self {
        Self { name, writable: false, element: Element::Word }
    }

    /// Words that it may read and write. No other binding of a launch may be of the same
    /// [`Slots`](crate::Slots).
    pub const fn write(name: &'static str) -> Self {
        Self { writable: true, ..Self::read(name) }
    }

    /// The same, of other elements than words.
    pub const fn of(self, element: Element) -> Self {
        Self { element, ..self }
    }
}

/// A [`Kernel`], whatever its parameters. The methods of that type explain the fields.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Declaration {
    pub name: &'static str,
    pub opencl: &'static [&'static str],
    pub wgsl: &'static [&'static str],
    pub parameters: Type,
    pub bindings: &'static [Binding],
    pub group: [usize; 2],
    pub constants: &'static [(&'static str, i64)],
    pub has_tables: bool,
    pub trusted: bool,
}

/// A kernel whose parameters are a `P`. Declare it as a `static`, since its address identifies it.
#[derive(Debug)]
pub struct Kernel<P>(pub(crate) Declaration, PhantomData<fn(P)>);

impl<P: Parameter> Kernel<P> {
    /// The function `name` in these files, which are joined. Its groups are 64 by 1.
    pub const fn new(
        name: &'static str,
        opencl: &'static [&'static str],
        wgsl: &'static [&'static str],
    ) -> Self {
        let declaration = Declaration {
            name,
            opencl,
            wgsl,
            parameters: P::TYPE,
            bindings: &[],
            group: [64, 1],
            constants: &[],
            has_tables: false,
            trusted: false,
        };
        Self(declaration, PhantomData)
    }

    /// The memory that it uses, in the order of a launch's views.
    pub const fn bindings(mut self, bindings: &'static [Binding]) -> Self {
        assert!(bindings.len() <= MAX_BINDINGS);
        self.0.bindings = bindings;
        self
    }

    /// Work-items across and down a group. Any GPU allows 256 in all, with 16,352 bytes of local
    /// memory.
    pub const fn group(mut self, width: usize, height: usize) -> Self {
        self.0.group = [width, height];
        self
    }

    /// The constants that all its variants have.
    pub const fn constants(mut self, constants: &'static [(&'static str, i64)]) -> Self {
        self.0.constants = constants;
        self
    }

    /// Says that it indexes its parameters by a variable. In OpenCL C, `p` is then a pointer to
    /// constant memory, and each different value of the parameters costs a buffer.
    pub const fn with_tables(mut self) -> Self {
        self.0.has_tables = true;
        self
    }

    /// Leaves out wgpu's guards, which lets drivers unroll loops. For any contents of its buffers,
    /// such a kernel must end, stay inside its arrays, and never divide by zero.
    pub const fn trusted(mut self) -> Self {
        self.0.trusted = true;
        self
    }
}
