//! URLs, and keeping their secrets out of messages.

/// A URL as the user gave it. Only [`secret`](Self::secret) gives all of it.
#[derive(Clone)]
pub(super) struct Url {
    whole: String,
    shown: String,
    /// The parts that may hold a password or a token, the longest first.
    secrets: Vec<String>,
}

/// A URL as it may be printed: without its user, password and parameters. `None` if `text` is none.
pub fn printable_url(text: &str) -> Option<String> {
    Url::parse(text).map(|url| url.shown)
}

impl Url {
    /// `None` unless `text` starts with a scheme and `://`.
    pub fn parse(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://")?;
        // One letter is a drive on Windows.
        if scheme.len() < 2 || !scheme.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'+') {
            return None;
        }
        let scheme = scheme.to_ascii_lowercase();
        // People leave `/` and `@` in passwords unescaped, so all before the last `@` is hidden.
        let (user, address) = rest.rsplit_once('@').unwrap_or(("", rest));
        // Cameras also take passwords as `name=value`, in the query or in the path.
        let public = match address.find(['?', '=']) {
            _ if user.contains(['?', '=']) && user.contains('/') => 0,
            Some(at) if address[at..].starts_with('?') => at,
            Some(at) => address[..at].rfind('/').map_or(0, |slash| slash + 1),
            None => address.len(),
        };
        let (address, parameters) = address.split_at(public);
        let password = user.split_once(':').map_or(user, |(_, password)| password);
        // An unescaped password makes ffmpeg take its start for a port.
        let port = password.split(['/', '?', '#']).next().unwrap_or_default();
        let secrets = [password, port, parameters].into_iter().filter(|part| !part.is_empty());
        let mut secrets = Vec::from_iter(secrets.map(str::to_owned));
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let more = if parameters.is_empty() { "" } else { "..." };
        let shown = format!("{scheme}://{address}{more}");
        Some(Self { whole: format!("{scheme}://{rest}"), shown, secrets })
    }

    pub fn scheme(&self) -> &str {
        self.whole.split_once(':').unwrap_or_default().0
    }

    /// The whole URL, for ffmpeg alone.
    pub fn secret(&self) -> &str {
        &self.whole
    }

    /// The URL without its user, password and parameters.
    pub fn shown(&self) -> &str {
        &self.shown
    }

    /// A message of ffmpeg's, without the URL's secrets.
    pub fn redact(&self, message: &str) -> String {
        let hide = |text: String, secret: &String| text.replace(secret, "***");
        let parts = message.split(&self.whole);
        let parts = parts.map(|part| self.secrets.iter().fold(part.to_owned(), hide));
        Vec::from_iter(parts).join(&self.shown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_form_of_password_is_shown() {
        for (text, shown) in [
            ("RTSP://admin:hunter2@camera:554/live", "rtsp://camera:554/live"),
            ("rtsp://admin:hunter2/@x@camera/live", "rtsp://camera/live"),
            ("http://camera/video?user=admin&pwd=hunter2", "http://camera/video..."),
            ("http://camera/video?pwd=x@hunter2", "http://..."),
            ("rtsp://camera/user=admin_password=hunter2_channel=1", "rtsp://camera/..."),
            ("https://hunter2@camera", "https://camera"),
        ] {
            let url = Url::parse(text).unwrap();
            assert_eq!(url.shown(), shown);
            let said = url.redact(&format!("{}: refused; {}/track1", url.secret(), &text[4..]));
            assert!(said.starts_with(shown) && !said.contains("hunter2"), "{said}");
        }
        assert!(Url::parse("c://clip.mp4").is_none() && Url::parse("./a://b").is_none());
    }
}
