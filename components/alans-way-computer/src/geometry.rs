//! The linear map between a screenshot's pixels and the screen.

use hermes_plugin::computer::{Point, Rectangle};
use serde::{Deserialize, Serialize};

/// A part of the screen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Area {
    /// Its left edge.
    pub x: f64,
    /// Its top edge.
    pub y: f64,
    /// Its width.
    pub width: f64,
    /// Its height.
    pub height: f64,
}

impl Area {
    /// Its middle.
    pub fn centre(self) -> Point {
        Point { x: (self.x + self.width / 2.0).round() as i32, y: (self.y + self.height / 2.0).round() as i32 }
    }
}

/// A screenshot's size, and the window that it shows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    /// Where the window is.
    pub window: Area,
    /// The picture's width.
    pub image_width: u32,
    /// The picture's height.
    pub image_height: u32,
}

impl Frame {
    /// The map where there is no screenshot, and so coordinates are the screen's.
    pub const SCREEN: Self =
        Self { window: Area { x: 0.0, y: 0.0, width: 1.0, height: 1.0 }, image_width: 1, image_height: 1 };

    /// Whether the window and the picture both have a size.
    pub fn is_usable(self) -> bool {
        self.window.width > 0.0 && self.window.height > 0.0 && self.image_width > 0 && self.image_height > 0
    }

    /// Where a pixel of the picture is on the screen.
    pub fn to_screen(self, pixel: Point) -> Point {
        let (across, down) = self.scale();
        Point {
            x: (self.window.x + f64::from(pixel.x) / across).round() as i32,
            y: (self.window.y + f64::from(pixel.y) / down).round() as i32,
        }
    }

    /// Where a part of the screen is in the picture.
    pub fn to_picture(self, area: Area) -> Rectangle {
        let (across, down) = self.scale();
        Rectangle {
            x: ((area.x - self.window.x) * across).round() as i32,
            y: ((area.y - self.window.y) * down).round() as i32,
            width: (area.width * across).round() as u32,
            height: (area.height * down).round() as u32,
        }
    }

    fn scale(self) -> (f64, f64) {
        (f64::from(self.image_width) / self.window.width, f64::from(self.image_height) / self.window.height)
    }
}
