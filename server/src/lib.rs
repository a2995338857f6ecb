//! A simulation service for millions of entities.
