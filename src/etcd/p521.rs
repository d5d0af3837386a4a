//! Verifies ECDSA on the curve P-521. etcd makes such keys under `auto-tls`, and `ring` does not know them.

use std::sync::LazyLock;

use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::ecdsa::{Signature, VerifyingKey};
use sha2::{Digest, Sha256, Sha384, Sha512};
use tokio_rustls::rustls::SignatureScheme;
use tokio_rustls::rustls::crypto::WebPkiSupportedAlgorithms;
use tokio_rustls::rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};

#[derive(Debug)]
enum P521 {
    Sha256,
    Sha384,
    Sha512,
}

impl SignatureVerificationAlgorithm for P521 {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let digest = match self {
            Self::Sha256 => Sha256::digest(message).to_vec(),
            Self::Sha384 => Sha384::digest(message).to_vec(),
            Self::Sha512 => Sha512::digest(message).to_vec(),
        };
        // A digest that is shorter than the curve counts as a number, which leading zeros do not change.
        let padded = [vec![0; Sha512::output_size() - digest.len()], digest].concat();
        let key = VerifyingKey::from_sec1_bytes(public_key).or(Err(InvalidSignature))?;
        let signature = Signature::from_der(signature).or(Err(InvalidSignature))?;
        key.verify_prehash(&padded, &signature)
            .or(Err(InvalidSignature))
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        match self {
            Self::Sha256 => alg_id::ECDSA_SHA256,
            Self::Sha384 => alg_id::ECDSA_SHA384,
            Self::Sha512 => alg_id::ECDSA_SHA512,
        }
    }
}

/// `ring`'s algorithms, and these. TLS 1.3 takes only the first algorithm of a scheme. In TLS 1.2 a
/// scheme names just the hash, so a server may use any of the three with such a key.
pub(super) static ALGORITHMS: LazyLock<WebPkiSupportedAlgorithms> = LazyLock::new(|| {
    let own: [(SignatureScheme, &'static dyn SignatureVerificationAlgorithm); 3] = [
        (SignatureScheme::ECDSA_NISTP256_SHA256, &P521::Sha256),
        (SignatureScheme::ECDSA_NISTP384_SHA384, &P521::Sha384),
        (SignatureScheme::ECDSA_NISTP521_SHA512, &P521::Sha512),
    ];
    let usual = super::tls::ring_provider().signature_verification_algorithms;
    let mut mapping = usual.mapping.to_vec();
    for (scheme, algorithm) in own {
        match mapping.iter_mut().find(|it| it.0 == scheme) {
            Some((_, algorithms)) => *algorithms = [algorithms, &[algorithm][..]].concat().leak(),
            None => mapping.push((scheme, vec![algorithm].leak())),
        }
    }
    WebPkiSupportedAlgorithms {
        all: [usual.all, &own.map(|it| it.1)].concat().leak(),
        mapping: mapping.leak(),
    }
});

#[cfg(test)]
mod tests {
    use p521::ecdsa::SigningKey;
    use p521::ecdsa::signature::Signer;

    use super::*;

    #[test]
    fn only_the_message_that_was_signed_passes() {
        let key = SigningKey::from_slice(&[1; 66]).unwrap();
        let signature: Signature = key.sign(b"hello");
        let public = key.verifying_key().to_sec1_point(false);
        let verify = |algorithm: P521, message| {
            algorithm.verify_signature(public.as_bytes(), message, signature.to_der().as_bytes())
        };
        assert!(verify(P521::Sha512, b"hello").is_ok());
        assert!(verify(P521::Sha512, b"other").is_err());
        assert!(verify(P521::Sha256, b"hello").is_err());
    }
}
