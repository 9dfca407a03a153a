"""How GDFace and CAPG-GAN are trained."""
