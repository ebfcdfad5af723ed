//! The JPEG and Motion-JPEG decoder, against libjpeg-turbo's programs and on damaged input.

#![cfg(feature = "jpeg")]

mod api;
mod containers;
mod corpus;
mod damage;
mod deep;
mod encoder;
mod framing;
mod loss;
mod movies;
mod orientation;
mod photos;
mod support;
mod tensors;
mod tracks;
