//! Tests of `spirvkit-core` through its public interface.

mod flow;
